import { expect, test } from '@jest/globals';
import { describeInBrowser } from '../../../test/support/browser.js';
import { eventually } from '../../../test/support/eventually.js';
import { instance, startRegistry } from '../../../test/support/eureka.js';

describeInBrowser('the dashboard', (open) => {
  test('shows instances, leases, real peer state and changes, and follows them', async () => {
    const peer = await startRegistry();
    const defaultZone = peer.url.replace('//', '//ada:hidden-word@');
    const { port, register, status } = await startRegistry({
      client: { serviceUrl: { defaultZone } },
      peerProbeInterval: 100,
    });
    await register('orders', '<img src=x>', { metadata: { zone: 'zone-a' } });
    await register('orders', 'second');
    const { page, problems } = await open(`http://127.0.0.1:${port}/`);
    const shows = (name: string, text: RegExp) =>
      eventually(async () => expect(await page.getByRole('region', { name }).textContent()).toMatch(text));
    await shows('ORDERS', /2 UP.*<img src=x>127.0.0.1:8080zone-aUPrenewed .* ago, .* left/);
    await shows('Peers', /eureka\/up/);

    await status('PUT', 'apps/orders/second/status?value=OUT_OF_SERVICE');
    await peer.close();
    await shows('ORDERS', /OUT_OF_SERVICE override/);
    await shows('Recent changes', /ORDERS secondset OUT_OF_SERVICE/);
    await shows('Peers', /ECONNREFUSED.*down/);
    expect(await page.content()).not.toContain('hidden-word');
    expect(problems).toEqual([]);
  }, 90_000);

  test('takes no rate from the counters of two nodes behind one address', async () => {
    const { port, json } = await startRegistry();
    const data = await json('/eureka-dashboard.json');
    const { page } = await open(`http://127.0.0.1:${port}/`);
    let polls = 0;
    await page.route('**/*.json', (route) => {
      const node = ++polls % 2;
      const totals = { ...data.totals, heartbeats: node * 1e6, overdue: polls };
      return route.fulfill({ json: { ...data, now: Date.now(), startedAt: data.startedAt + node, totals } });
    });
    await eventually(async () => expect(await page.locator('.tiles').textContent()).toMatch(/Overdue leases[2-9]/));
    expect(await page.locator('.tiles').textContent()).toContain('Heartbeats a second–');
  }, 90_000);

  test('warns of self-preservation, at a path of its own and behind a password', async () => {
    const security = { username: 'ada', password: 'word' };
    const { port, call } = await startRegistry({ security, dashboard: { path: '/registry' } });
    const headers = { authorization: `Basic ${btoa('ada:word')}` };
    const leaseInfo = { renewalIntervalInSecs: 1 };
    const replicationList = ['1', '2', '3', '4'].map((id) => ({
      action: 'Register',
      instanceInfo: instance('a', id, { leaseInfo }),
    }));
    await call('POST', 'peerreplication/batch', JSON.stringify({ replicationList }), headers);
    const { page } = await open(`http://127.0.0.1:${port}/registry`, { httpCredentials: security });
    await page.getByText('Self-preservation is on: 4 of 4').waitFor();
    expect((await call('GET', '/')).status).toBe(404);
  }, 90_000);
});

test('the dashboard leaves instances out only past its limit, and then those of the largest applications', async () => {
  const { batch, json } = await startRegistry();
  const register = (app: string, count: number) =>
    batch(Array.from({ length: count }, (_, i) => ({ action: 'Register', instanceInfo: instance(app, `${i}`) })));
  const shown = async () =>
    (await json('/eureka-dashboard.json')).applications.map(({ instances }: any) => instances.length);
  await Promise.all([register('a', 600), register('b', 2)]);
  expect(await shown()).toEqual([600, 2]);
  await register('c', 700);
  expect(await shown()).toEqual([499, 2, 499]);
});

test('the dashboard can be switched off', async () => {
  expect(await (await startRegistry({ dashboard: { enabled: false } })).status('GET', '/')).toBe(404);
});
