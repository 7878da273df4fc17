import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.js';
import { eurekaAt, startRegistry } from '../support/eureka.js';
import { describeLab, describePods, NODE_IP, useNamespace } from './support/harness.js';
import { deploySamples } from './support/samples.js';

const MINUTE = 60_000;

describeLab('a caller beyond loopback', () => {
  test.each([
    [{}, 403],
    [{ open: true }, 200],
    [{ username: 'ada', password: 'word' }, 200],
    [{ username: 'ada', password: 'other' }, 401],
  ])('with the security %j gets %d', async (security, wanted) => {
    const { port } = await startRegistry({ security }, { host: NODE_IP });
    const { status } = eurekaAt(`http://${NODE_IP}:${port}/eureka/`, { authorization: `Basic ${btoa('ada:word')}` });
    expect([await status('GET', 'apps'), await status('GET', '/')]).toEqual([wanted, wanted]);
  });
});

describePods('k8s/eureka', () => {
  const namespace = useNamespace();
  const password = randomUUID();

  /** Waits until `check` holds on each of the three peers, wherever they run by then. */
  const onEveryPeer = (check: (peer: ReturnType<typeof eurekaAt>) => Promise<void>) =>
    eventually(async () => {
      const pods = (await namespace.pods('app=eureka')).filter(({ ready, terminating }) => ready && !terminating);
      expect(pods).toHaveLength(3);
      const authorization = `Basic ${btoa(`eureka:${password}`)}`;
      for (const { ip } of pods) await check(eurekaAt(`http://${ip}:8761/eureka/`, { authorization }));
    }, 3 * MINUTE);

  const providers = async (peer: ReturnType<typeof eurekaAt>) =>
    (await peer.instances('vips/provider')).map(({ hostName, port, metadata }) => ({
      address: `${hostName}:${port.$}`,
      isBridged: 'nest.cloud.bridged-from' in metadata,
    }));

  test(
    'three peers find each other, bridge pods, share registrations, and outlive a restart',
    async () => {
      const literals = ['--from-literal=username=eureka', `--from-literal=password=${password}`];
      await namespace.kubectl('create', 'secret', 'generic', 'eureka', ...literals);
      await deploySamples(namespace, 'k8s/eureka');
      await onEveryPeer(async ({ json }) => {
        const { applicationStats } = (await json('status')).status;
        expect(applicationStats['available-replicas'].split(', ')).toHaveLength(2);
        expect(applicationStats['unavailable-replicas']).toBe('');
      });

      await deploySamples(namespace, 'k8s/provider');
      await namespace.kubectl('scale', 'deployment/provider', '--replicas=1');
      const [bridged] = await namespace.rolledOut('provider');
      await onEveryPeer(async (peer) =>
        expect(await providers(peer)).toEqual([{ address: `${bridged!.ip}:8080`, isBridged: true }]),
      );

      const zone = `EUREKA_CLIENT_SERVICEURL_DEFAULTZONE=http://eureka:${password}@eureka-0.eureka:8761/eureka/`;
      await namespace.kubectl('set', 'env', 'deployment/provider', zone);
      const [registered] = await namespace.rolledOut('provider');
      const listedOnce = [{ address: `${registered!.ip}:8080`, isBridged: false }];
      await onEveryPeer(async (peer) => expect(await providers(peer)).toEqual(listedOnce));

      await namespace.kubectl('delete', 'pod', 'eureka-1', '--grace-period=1');
      await onEveryPeer(async (peer) => expect(await providers(peer)).toEqual(listedOnce));
      await namespace.kubectl('scale', 'deployment/provider', '--replicas=0');
      await onEveryPeer(async (peer) => expect(await providers(peer)).toEqual([]));
    },
    15 * MINUTE,
  );
});
