import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { DiscoveryModule, KubernetesModule } from 'nest-cloud-kubernetes';
import { startApi } from '../../../test/support/api.js';
import { afterTest, folderWith } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { eurekaAt, instance, startRegistry } from '../../../test/support/eureka.js';
import { freePort } from '../../../test/support/free-port.js';
import { describeWithProgram } from '../../../test/support/programs.js';

test('eureka-js-client registers, renews, fetches deltas and deregisters', async () => {
  const { Eureka } = createRequire(import.meta.url)('eureka-js-client');
  const { app, port, register, status, ids } = await startRegistry();
  const paths: string[] = [];
  app.getHttpServer().on('request', ({ method, url }: any) => paths.push(`${method} ${url}`));
  const client = new Eureka({
    instance: instance('node-app', 'js', { port: { $: 9000, '@enabled': true }, dataCenterInfo: { name: 'MyOwn' } }),
    eureka: { host: '127.0.0.1', port, heartbeatInterval: 50, registryFetchInterval: 50, maxRetries: 0 },
    shouldUseDelta: true,
    logger: { debug() {}, info() {}, warn() {}, error() {} },
  });
  const stop = promisify(client.stop.bind(client));
  afterTest(() => stop().catch(() => {}));
  const renewed = once(client, 'heartbeat');
  await promisify(client.start.bind(client))();
  await renewed;
  expect(await ids()).toEqual(['js']);

  // It asks for the whole registry again and again until the first answer has come.
  await eventually(() =>
    expect(paths.slice(paths.lastIndexOf('GET /eureka/v2/apps/'))).toContain('GET /eureka/v2/apps/delta'),
  );
  paths.length = 0;

  const found = () => client.getInstancesByVipAddress('catalog').map(({ instanceId }: any) => instanceId);
  await register('catalog', 'c1');
  await eventually(() => expect(found()).toEqual(['c1']));
  await status('DELETE', 'apps/catalog/c1');
  await eventually(() => expect(found()).toEqual([]));
  expect(paths).not.toContain('GET /eureka/v2/apps/');
  await stop();
  expect(await ids()).toEqual([]);
});

describeWithProgram('prometheus', 'Prometheus', (prometheus) => {
  test('finds registered instances and bridged pods, however odd their metadata', async () => {
    const api = await startApi();
    api.addService('catalog', { labels: { 'app.kubernetes.io/name': 'shop' } });
    api.addInstance('catalog', { port: 9001 });
    const imports = [KubernetesModule.forRoot(api.options), DiscoveryModule.forRoot()];
    const { url, register } = await startRegistry({ bridge: { enabled: true } }, { imports });
    await register('orders', 'o1', {
      metadata: { '1st key': '\0<&\ud800', 'a:b': ']]>', '\u{1f600}': '\uffff', $: '', team: 'x' },
    });

    // Every target is dropped, so that nothing is scraped.
    const job = {
      job_name: 'eureka',
      eureka_sd_configs: [{ server: url.slice(0, -1) }],
      relabel_configs: [{ action: 'drop', source_labels: ['job'], regex: '.*' }],
    };
    const cwd = folderWith({ 'prometheus.yml': JSON.stringify({ scrape_configs: [job] }) });
    const address = `127.0.0.1:${await freePort()}`;
    const args = ['--config.file=prometheus.yml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
    const child = spawn(prometheus, args, { cwd, stdio: 'ignore' });
    const exited = once(child, 'exit');
    afterTest(() => (child.kill('SIGKILL'), exited));

    const { json } = eurekaAt(`http://${address}/api/v1/`);
    await eventually(async () => {
      const labels = (await json('targets')).data.droppedTargets.map((target: any) => target.discoveredLabels);
      expect(labels).toMatchObject([
        { __address__: '127.0.0.1:9001', __meta_eureka_app_name: 'CATALOG' },
        { __address__: '127.0.0.1:8080', __meta_eureka_app_instance_metadata_team: 'x' },
      ]);
    }, 60_000);
  }, 90_000);
});
