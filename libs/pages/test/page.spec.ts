import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { createPage, formatDuration, formatNumber } from 'nest-cloud-kubernetes/pages/internal';
import { afterTest } from '../../../test/support/app.js';
import { describeInBrowser } from '../../../test/support/browser.js';
import { eventually } from '../../../test/support/eventually.js';
import { bundleScript } from '../bundle.js';
import type { Sample } from './sample-page.js';

async function serve(data: Sample) {
  const script = await bundleScript('libs/pages/test/sample-page.ts');
  const { html, headers } = createPage({ title: 'a </title> & b', script });
  const state = { data, status: 200 };
  const server = createServer(({ url }, response) => {
    if (url === '/under/page/data') response.writeHead(state.status).end(JSON.stringify(state.data));
    else response.writeHead(200, headers).end(html);
  }).listen(0, '127.0.0.1');
  afterTest(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return { state, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/under/page` };
}

describeInBrowser('a live page', (open) => {
  test('follows its data, and keeps what the reader opened', async () => {
    const { state, url } = await serve({ items: ['a', 'b', 'c'] });
    const { page, problems } = await open(url);
    await page.getByText('More').click();
    state.data = { items: ['d'] };
    await eventually(async () => expect(await page.locator('li').allTextContents()).toEqual(['d']));
    expect(await page.getByText('hidden at first').getAttribute('open')).toBe('');
    const [track, fill] = await Promise.all(['.track', '.fill'].map((part) => page.locator(part).boundingBox()));
    expect(fill!.width / track!.width).toBeCloseTo(0.5);
    expect(problems).toEqual([]);
  });

  test('shows markup as text, links only to the web, and runs no other script', async () => {
    const markup = '"><b>bold</b><script>document.title="changed"</script>';
    const { page } = await open((await serve({ items: [markup], link: 'javascript:void 0' })).url);
    expect(await page.locator('li').textContent()).toBe(markup);
    expect([await page.locator('b').count(), await page.locator('a').getAttribute('href')]).toEqual([0, null]);
    await expect(page.addScriptTag({ content: 'document.title = "changed"' })).rejects.toThrow();
    expect(await page.title()).toBe('a </title> & b');
  });

  test('keeps its last view through an outage, says so, and recovers', async () => {
    const { state, url } = await serve({ items: ['a'] });
    const { page } = await open(`${url}/`);
    await page.locator('li').waitFor();
    state.status = 503;
    await page.getByText('not updating: status 503').waitFor();
    expect(await page.locator('li').allTextContents()).toEqual(['a']);
    state.status = 200;
    await eventually(async () => expect(await page.getByRole('status').textContent()).toBe('live'));
  });
});

test('figures are short', () => {
  expect([0, 0.44, 12.3, 3400].map(formatNumber)).toEqual(['0', '0.4', '12', '3.4K']);
  expect([-5, 0.44, 212, 3400, 300_000].map(formatDuration)).toEqual(['0 ms', '0.4 ms', '212 ms', '3.4 s', '5 min']);
});
