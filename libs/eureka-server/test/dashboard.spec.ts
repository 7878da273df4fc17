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

test('the dashboard can be switched off', async () => {
  expect(await (await startRegistry({ dashboard: { enabled: false } })).status('GET', '/')).toBe(404);
});
