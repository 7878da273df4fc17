import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import {
  Availability,
  DiscoveryClient,
  DiscoveryModule,
  Environment,
  HealthModule,
  KubernetesModule,
  ManagementServer,
  ServiceRegistry,
} from 'nest-cloud-kubernetes';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { EurekaModule, type EurekaOptions } from 'nest-cloud-kubernetes/eureka';
import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { startApi } from '../../../test/support/api.js';
import { boot, folderWith, useProcess } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';
import { serve, type ServeOptions, startRegistry } from '../../../test/support/eureka.js';

async function startClient(defaultZone: string, { client, instance }: EurekaOptions = {}, more: ServeOptions = {}) {
  const eureka = EurekaModule.forRoot({
    client: { serviceUrl: { defaultZone }, registryFetchIntervalSeconds: 0.05, ...client },
    instance: { appname: 'orders', leaseRenewalIntervalInSeconds: 0.05, ...instance },
  });
  const served = await serve({ ...more, imports: [eureka, ...(more.imports ?? [])] });
  const discovery = served.app.get(DiscoveryClient);
  const contributions = served.app.get(Contributions);
  const found = async (name: string) => (await discovery.getInstances(name)).map(({ instanceId }) => instanceId);
  const fetches = (result: string): number => {
    const metric: any = contributions.metrics
      .flatMap((read) => read())
      .find(({ name }) => name.endsWith('fetches_total'));
    return metric.samples.find(({ labels }: any) => labels.result === result).value;
  };
  return { ...served, discovery, contributions, found, fetches, health: () => contributions.health.get('eureka')!() };
}

describe('registering', () => {
  test('begins once the app listens, follows Availability, and ends with the app', async () => {
    const registry = await startRegistry();
    const beforeListen = async (app: any) => {
      await app.init();
      expect(await registry.ids()).toEqual([]);
    };
    const { app, port, close } = await startClient(registry.url, {}, { beforeListen });
    const listed = (status: string) =>
      eventually(async () =>
        expect(await registry.instances()).toMatchObject([{ status, hostName: '127.0.0.1', port: { $: port } }]),
      );
    await listed('UP');
    app.get(Availability).refuseTraffic();
    await listed('DOWN');
    app.get(Availability).acceptTraffic();
    await listed('UP');
    await close();
    expect(await registry.ids()).toEqual([]);
  });

  test.each([
    [{}, '/actuator'],
    [{ MANAGEMENT_SERVER_PORT: '0', MANAGEMENT_SERVER_ADDRESS: '127.0.0.1' }, '/manage/actuator'],
  ])('points to the health and info endpoints under their base paths, given %j', async (port, base) => {
    useProcess({
      env: { ...port, MANAGEMENT_ENDPOINTS_WEB_BASEPATH: '/actuator/', MANAGEMENT_SERVER_BASEPATH: '/manage' },
    });
    const registry = await startRegistry();
    const { app } = await startClient(registry.url, {}, { imports: [HealthModule.forRoot()] });
    const served = app.get(ManagementServer).port ?? app.getHttpServer().address().port;
    const under = (name: string) => `http://127.0.0.1:${served}${base}/${name}`;
    await eventually(async () =>
      expect(await registry.instances()).toMatchObject([
        { healthCheckUrl: under('health'), statusPageUrl: under('info') },
      ]),
    );
  });

  test('works with a timeout that is no whole number of milliseconds', async () => {
    const registry = await startRegistry();
    await startClient(registry.url, { client: { eurekaServerReadTimeoutSeconds: 8.0005 } });
    await eventually(async () => expect(await registry.ids()).toHaveLength(1));
  });

  test('is repeated after a 404, and can be withdrawn and resumed by hand', async () => {
    const registry = await startRegistry();
    const { app } = await startClient(registry.url, { instance: { instanceId: 'a b/c:d' } });
    const isListed = () => eventually(async () => expect(await registry.ids()).toEqual(['a b/c:d']));
    await isListed();
    expect(await registry.status('DELETE', 'apps/orders/a%20b%2Fc:d')).toBe(200);
    await isListed();
    const own = app.get(ServiceRegistry);
    await own.deregister();
    expect([own.registered, await registry.ids()]).toEqual([false, []]);
    await own.register();
    expect([own.registered, await registry.ids()]).toEqual([true, ['a b/c:d']]);
  });

  test('is tried again soon after a refusal, not a heartbeat later', async () => {
    const registry = await startRegistry({ limits: { instances: 1 } });
    await registry.register('other', 'in-the-way');
    const { logs } = await startClient(registry.url, { instance: { leaseRenewalIntervalInSeconds: 60 } });
    await eventually(() => expect(logs.join()).toContain('it answered 503'));
    await registry.status('DELETE', 'apps/other/in-the-way');
    await eventually(async () => expect(await registry.ids('vips/orders')).toHaveLength(1));
  });

  test('can end as DOWN instead', async () => {
    const registry = await startRegistry();
    const { app, close } = await startClient(registry.url, { client: { shouldUnregisterOnShutdown: false } });
    await eventually(() => expect(app.get(ServiceRegistry).registered).toBe(true));
    await close();
    expect(await registry.instances()).toMatchObject([{ status: 'DOWN' }]);
  });

  test('ends at the start of a drain, which lasts a fetch interval plus 5 s', async () => {
    const registry = await startRegistry();
    const { app, contributions } = await startClient(registry.url, { client: { registryFetchIntervalSeconds: 30 } });
    await eventually(() => expect(app.get(ServiceRegistry).registered).toBe(true));
    const [hook] = contributions.drainHooks;
    await hook!.onDrain();
    expect([hook!.delayMs, await registry.ids()]).toEqual([35_000, []]);
  });

  test('is not resumed by hand once the drain has begun', async () => {
    const registry = await startRegistry();
    const { app, contributions } = await startClient(registry.url);
    await eventually(() => expect(app.get(ServiceRegistry).registered).toBe(true));
    await contributions.drainHooks[0]!.onDrain();
    await app.get(ServiceRegistry).register();
    expect(await registry.ids()).toEqual([]);
  });

  test.each(['provider', 'consumer'])(
    "the %s's pod is given the time for that drain, and 20 s for requests",
    (name) => {
      const manifest = readFileSync(new URL(`../../../k8s/${name}/deployment.yaml`, import.meta.url), 'utf8');
      expect(Number(/terminationGracePeriodSeconds: (\d+)/.exec(manifest)?.[1])).toBeGreaterThan(35 + 20);
    },
  );

  test('under an edited host replaces the earlier record', async () => {
    const registry = await startRegistry();
    const folder = useProcess({ files: { 'application.yaml': 'eureka.instance.hostname: one' } });
    const { app, port } = await startClient(registry.url);
    await eventually(async () => expect(await registry.ids()).toEqual([`one:orders:${port}`]));
    writeFileSync(join(folder, 'application.yaml'), 'eureka.instance.hostname: two');
    await app.get(Environment).refresh();
    await eventually(async () => expect(await registry.ids()).toEqual([`two:orders:${port}`]));
  });

  test("takes a Java team's file and variables as they are", async () => {
    const registry = await startRegistry();
    const yaml = `
      spring.application.name: billing
      eureka:
        client: { healthcheck.enabled: true, registry-fetch-interval-seconds: 5 }
        instance: { hostname: billing.example, non-secure-port: 80, metadata-map: { zone: b, team.name: x } }`;
    useProcess({ files: { 'application.yaml': yaml }, env: { EUREKA_CLIENT_SERVICEURL_DEFAULTZONE: registry.url } });
    await serve({ imports: [EurekaModule.forRoot()] });
    const wanted = {
      instanceId: 'billing.example:billing:80',
      vipAddress: 'billing',
      metadata: { zone: 'b', 'team.name': 'x' },
    };
    await eventually(async () => expect(await registry.instances()).toMatchObject([wanted]));
  });
});

describe('discovering', () => {
  const READER = { client: { registerWithEureka: false } };

  test('fetches in full once, then by delta, and keeps unchanged instances', async () => {
    const registry = await startRegistry();
    await registry.register('catalog', '1', { metadata: { zone: 'a' } });
    const { discovery, found, fetches } = await startClient(registry.url, READER);
    const [first] = await discovery.getInstances('catalog');
    expect(first).toMatchObject({ uri: 'http://127.0.0.1:8080', zone: 'a', serviceId: 'catalog' });
    await registry.register('catalog', '2');
    await eventually(async () => expect(await found('catalog')).toEqual(['1', '2']));
    expect((await discovery.getInstances('catalog'))[0]).toBe(first);
    await registry.status('DELETE', 'apps/catalog/1');
    await registry.status('PUT', 'apps/catalog/2/status?value=OUT_OF_SERVICE');
    await eventually(async () => expect((await discovery.getState('catalog')).absence?.reason).toBe('none-ready'));
    expect([fetches('full'), await discovery.getServices()]).toEqual([1, ['catalog']]);
  });

  test('finds by VIP, never downgrades TLS, and leaves out a host that is no host', async () => {
    const registry = await startRegistry();
    await registry.register('a', 'plain', { vipAddress: 'Shop.Internal', metadata: { 'grpc.port': '50051' } });
    await registry.register('a', 'tls', { securePort: { $: 8443, '@enabled': 'true' } });
    await registry.register('b', 'odd', { hostName: 'user@elsewhere/path' });
    const { discovery, found } = await startClient(registry.url, READER);
    const uris = async (query: object) =>
      (await discovery.getState({ serviceId: 'shop.internal', ...query })).instances.map(({ uri }) => uri);
    expect([discovery.claims('shop.internal'), discovery.claims('shop.example')]).toEqual(['yes', 'no']);
    expect([await uris({ scheme: 'https' }), await uris({ port: 'grpc' })]).toEqual([[], ['http://127.0.0.1:50051']]);
    expect([await uris({ serviceId: 'A' }), await found('b')]).toEqual([['https://127.0.0.1:8443'], []]);
  });

  test('keeps the last good copy through an outage, and notices by the hash what it missed', async () => {
    const first = await startRegistry();
    await first.register('catalog', 'old', { leaseInfo: { renewalIntervalInSecs: 1 } });
    const { discovery, found, health, fetches } = await startClient(first.url, READER);
    await eventually(async () => expect(await found('catalog')).toEqual(['old']));
    await first.close();
    await eventually(async () => expect((await discovery.getState('catalog')).stale).toBe(true));
    expect([await found('catalog'), health()]).toMatchObject([['old'], { status: 'up', details: { stale: true } }]);
    await (await startRegistry({}, { port: first.port })).register('catalog', 'new');
    await eventually(async () => expect(await found('catalog')).toEqual(['new']));
    expect(fetches('full')).toBeGreaterThan(1);
  });

  test.each([false, true])('keeps what a restarted registry has forgotten (disableDelta: %s)', async (disableDelta) => {
    const first = await startRegistry();
    for (const id of ['1', '2', '3']) await first.register('catalog', id);
    const { discovery, found } = await startClient(first.url, { client: { ...READER.client, disableDelta } });
    await eventually(async () => expect(await found('catalog')).toEqual(['1', '2', '3']));
    await first.close();
    const second = await startRegistry({}, { port: first.port });
    const isSeen = async (app: string) => {
      await second.register(app, app);
      await eventually(async () => expect(await found(app)).toEqual([app]));
    };
    await isSeen('early');
    expect([await found('catalog'), (await discovery.getState('catalog')).stale]).toEqual([['1', '2', '3'], true]);
    await second.register('catalog', '1');
    await isSeen('later');
    expect(await found('catalog')).toEqual(['1', '2', '3']);
    await second.status('DELETE', 'apps/catalog/1');
    await eventually(async () => expect(await found('catalog')).toEqual(['2', '3']));
    for (const id of ['2', '3']) await second.register('catalog', id);
    await eventually(async () => expect((await discovery.getState('catalog')).stale).toBe(false));
  });

  test('drops at once what leaves a registry that has no deltas', async () => {
    const registry = await startRegistry({ disableDelta: true });
    for (const app of ['stays', 'leaves']) await registry.register(app, '1');
    const { found } = await startClient(registry.url, READER);
    await eventually(async () => expect(await found('leaves')).toEqual(['1']));
    await registry.status('DELETE', 'apps/leaves/1');
    await eventually(async () => expect(await found('leaves')).toEqual([]));
  });

  test('fetches in full from a server that has no deltas', async () => {
    const registry = await startRegistry({ disableDelta: true });
    const { found, fetches } = await startClient(registry.url, READER);
    await registry.register('catalog', '1');
    await eventually(async () => expect(await found('catalog')).toEqual(['1']));
    expect([fetches('delta'), fetches('failed')]).toEqual([0, 0]);
  });

  test('answers beside Kubernetes, for what that does not have', async () => {
    const [registry, api] = [await startRegistry(), await startApi()];
    api.addInstance('both', { port: 1 });
    for (const name of ['both', 'legacy']) await registry.register(name, '1');
    const imports = [KubernetesModule.forRoot(api.options), DiscoveryModule.forRoot()];
    const { discovery } = await startClient(registry.url, READER, { imports });
    const states = [await discovery.getState('both'), await discovery.getState('legacy')];
    expect(states.map(({ backend }) => backend)).toEqual(['kubernetes', 'eureka']);
  });
});

describe('servers', () => {
  test('without any, the module is idle, with one line', async () => {
    const { app, logs } = await boot({ imports: [EurekaModule.forRoot()] });
    expect(logs.filter((line) => line.includes('Eureka is'))).toEqual([
      expect.stringContaining('defaultZone is not set'),
    ]);
    expect([app.get(DiscoveryClient).backends, app.get(Contributions).drainHooks]).toEqual([[], []]);
    await expect(app.get(ServiceRegistry).register()).rejects.toMatchObject({ code: 'EUREKA_OFF' });
  });

  test('the client moves to the next when its own goes', async () => {
    const registries = [await startRegistry(), await startRegistry()];
    const { health, found } = await startClient(registries.map(({ url }) => url).join(', '));
    await eventually(async () => expect(await found('orders')).toHaveLength(1));
    const [used, spare] = health().details!.server === registries[0]!.url ? registries : registries.toReversed();
    await spare!.register('catalog', '1');
    await used!.close();
    await eventually(async () =>
      expect([await spare!.ids('vips/orders'), await found('catalog')]).toEqual([[expect.any(String)], ['1']]),
    );
  });

  test("the app's own zone comes first, and one VIP can be fetched alone", async () => {
    const [near, far] = [await startRegistry(), await startRegistry()];
    for (const name of ['catalog', 'other']) await near.register(name, 'near');
    const client = {
      serviceUrl: { 'zone-a': far.url, 'zone-b': near.url },
      availabilityZones: { 'us-east-1': 'zone-b, zone-a' },
      registryRefreshSingleVipAddress: 'catalog',
    };
    const { found } = await startClient(far.url, { client });
    expect([await found('catalog'), await found('other'), await far.ids()]).toEqual([['near'], [], []]);
  });

  test('credentials are sent, and reach no log, error or report', async () => {
    const { url } = await startRegistry({ security: { username: 'ada', password: 's3cret:/@' } });
    const right = await startClient(url.replace('//', '//ada:s3cret%3A%2F%40@'));
    await eventually(async () => expect(await right.found('orders')).toHaveLength(1));
    const wrong = await startClient(url.replace('//', '//ada:s3cret@'));
    const error = await wrong.found('orders').catch((thrown) => thrown);
    expect([error.code, error.message, wrong.health().status]).toEqual([
      'EUREKA_UNAVAILABLE',
      expect.stringContaining('401'),
      'down',
    ]);
    const invalid = await startClient('http://ada:1/s3cret@127.0.0.1/').catch((thrown) => thrown);
    expect(invalid.code).toBe('EUREKA_URL_INVALID');
    expect(JSON.stringify([right.logs, wrong.logs, wrong.health(), error.stack, invalid.stack])).not.toContain(
      's3cret',
    );
  });

  test('TLS checks the server, and shows a client certificate', async () => {
    const [own, user] = [selfSignedCertificate(['127.0.0.1']), selfSignedCertificate(['orders'])];
    const { port } = await startRegistry({}, { httpsOptions: { ...own, ca: user.cert, requestCert: true } });
    const folder = folderWith({ 'ca.pem': own.cert, 'user.pem': user.key + user.cert });
    const url = `https://127.0.0.1:${port}/eureka`;
    const tls = { trustStore: `file:${join(folder, 'ca.pem')}`, keyStore: join(folder, 'user.pem') };
    const trusting = await startClient(url, { client: { tls } }, { httpsOptions: own });
    await eventually(async () =>
      expect(await trusting.discovery.getInstances('orders')).toMatchObject([
        { uri: `https://127.0.0.1:${trusting.port}` },
      ]),
    );
    await expect((await startClient(url)).found('orders')).rejects.toThrow(/self.signed/);
    await expect(startClient(url, { client: { tls: { trustStore: folder } } })).rejects.toMatchObject({
      code: 'EUREKA_TLS_INVALID',
    });
  });

  test.each([[{ appname: '' }], [{ leaseExpirationDurationInSeconds: 0.01 }], [{ instanceId: 'a\nb' }]])(
    '%j stops the boot',
    async (instance) => {
      await expect(startClient((await startRegistry()).url, { instance })).rejects.toMatchObject({
        code: 'EUREKA_INSTANCE_INVALID',
      });
    },
  );
});
