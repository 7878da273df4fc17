import { expect, test } from '@jest/globals';
import { Contributions, DiscoveryClient } from 'nest-cloud-kubernetes/core/internal';
import { describeInBrowser } from '../../../test/support/browser.js';
import { eventually } from '../../../test/support/eventually.js';
import { SECRET, startCluster, startInPod } from '../../../test/support/in-a-pod.js';
import { exposing, startWebApp } from '../../../test/support/web-app.js';

/** The app with traffic to `catalog`: a quarter goes to catalog-1, which is slow. */
async function startWithTraffic() {
  const { api, pods } = await startCluster();
  const started = await startInPod(api, { endpoint: { env: { showValues: 'always' } } });
  const instances = await started.app.get(DiscoveryClient).getInstances('catalog');
  let polls = 0;
  started.app.get(Contributions).traffic.push(() => {
    polls++;
    return instances.map(({ instanceId, podName }) => ({
      serviceId: 'catalog',
      instanceId,
      state: 'healthy',
      failures: 0,
      inFlight: 0,
      ...(podName === 'catalog-1'
        ? { attempts: 1000 + 10 * polls, latencyMs: 200 }
        : { attempts: 30 * polls, latencyMs: 10 }),
    }));
  });
  return { ...started, api, pods, url: `http://127.0.0.1:${started.managementPort}/dashboard` };
}

describeInBrowser('the dashboard', (open) => {
  test('shows recent shares, latency, health, profiles, origins and the leader', async () => {
    const { app, url } = await startWithTraffic();
    app.get(Contributions).election = () => ({ lease: 'orders', identity: 'a', leaderId: 'orders-2', isLeader: false });
    const { page, problems } = await open(url);
    const slow = page.getByRole('row', { name: /catalog-1/ });
    await eventually(async () => expect(await slow.innerText()).toMatch(/healthy\s+25%[^]*200 ms/));
    expect(await slow.locator('polyline').first().getAttribute('points')).toMatch(/\d,\d/);
    const text = await page.locator('body').innerText();
    for (const shown of [
      'shop/orders-1',
      'profile: kubernetes',
      'Leader of orders',
      'orders-2',
      'ConfigMap shop/orders',
      'readinessState',
    ]) {
      expect(text).toContain(shown);
    }
    expect(await page.content()).not.toContain(SECRET);
    expect(problems).toEqual([]);
  });

  test('follows a reload and a pod that leaves, and shows labels and annotations as text', async () => {
    const { app, api, pods, url } = await startWithTraffic();
    const { page, problems } = await open(url);
    const markup = '<img src="data:,"><b>bold</b>';
    api.addService('odd', { annotations: { note: markup }, ports: { http: 80 } });
    api.addInstance('odd', { port: 3005, podName: 'odd-1' });
    await app.get(DiscoveryClient).getInstances('odd');
    api.setConfigMap('orders', { greeting: markup });
    pods[1]!.remove();

    await page.getByRole('row', { name: 'greeting changed' }).getByText(markup).waitFor();
    await page.getByRole('region', { name: 'catalog' }).getByText('draining').waitFor();
    await page.locator('summary', { hasText: 'odd-1' }).click();
    await page.getByRole('region', { name: 'odd' }).getByText(markup).waitFor();
    expect(await page.getByRole('region', { name: 'Configuration' }).innerText()).toMatch(/reloaded .* ago/);
    expect([await page.locator('img, b').count(), problems]).toEqual([0, []]);
  });

  test('is dark for a reader who wants that, and fits a phone', async () => {
    const { page } = await open((await startWithTraffic()).url, {
      colorScheme: 'dark',
      viewport: { width: 360, height: 700 },
    });
    await page.getByRole('table').first().waitFor();
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(15, 18, 24)');
    const tooWide = `[document.documentElement, ...document.querySelectorAll('.scroller')].filter((e) => e.scrollWidth > e.clientWidth).length`;
    expect(await page.evaluate(tooWide)).toBe(0);
  });

  test("works under a base path on the app's port", async () => {
    const env = { MANAGEMENT_ENDPOINTS_WEB_BASEPATH: '/actuator' };
    const { port } = await startWebApp({ adapter: 'fastify', env, health: exposing('dashboard') });
    const { page, problems } = await open(`http://127.0.0.1:${port}/actuator/dashboard`);
    await page.getByText('outside a pod').waitFor();
    expect(problems).toEqual([]);
  });
});
