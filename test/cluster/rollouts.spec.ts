import { expect, test } from '@jest/globals';
import { lackingFor } from '../brokers/support/brokers.js';
import { eventually } from '../support/eventually.js';
import { describeUnless } from '../support/programs.js';
import { exitsOf, keepExits } from './support/exits.js';
import { deployFixture, describePods, useNamespace } from './support/harness.js';
import { startWitness } from './support/witness.js';
import { LOSSLESS, startWorkshop } from './support/workshop.js';

const ROLLOUTS = 3;
const REPLICAS = 2;
const TIMEOUT_MS = 600_000;

describePods('rollouts', () => {
  const namespace = useNamespace();

  async function rollOutUnderLoad(shutdown: 'ours' | 'stock') {
    const workshop = await startWorkshop(namespace);
    const stop = await workshop.load([await workshop.deploy(shutdown, shutdown, REPLICAS)]);
    for (let rollout = 0; rollout < ROLLOUTS; rollout++) {
      await namespace.kubectl('rollout', 'restart', `deployment/${shutdown}`);
      await namespace.rolledOut(shutdown);
      await exitsOf(namespace, shutdown);
    }
    const outcome = { ...(await stop()), exits: await exitsOf(namespace, shutdown) };
    process.stdout.write(`${ROLLOUTS} rollouts, ${shutdown}: ${JSON.stringify(outcome)}\n`);
    return outcome;
  }

  describeUnless(lackingFor('RabbitMQ') || lackingFor('Redis'), 'of an app with every kind of work', () => {
    test(
      'lose nothing, repeat nothing, kill no pod, and close every socket with 1001',
      async () => {
        const { exits, ...outcome } = await rollOutUnderLoad('ours');
        expect(outcome).toEqual(LOSSLESS);
        for (const kind of ['request', 'call', 'message', 'job', 'tick'])
          expect(outcome.sent[kind]).toBeGreaterThan(10);
        expect(exits.map(({ exitCode }) => exitCode)).toEqual(Array(ROLLOUTS * REPLICAS).fill(0));
      },
      TIMEOUT_MS,
    );

    test(
      'lose work on stock Nest with a preStop sleep',
      async () => expect((await rollOutUnderLoad('stock')).lost).not.toEqual({}),
      TIMEOUT_MS,
    );
  });

  test('a pod that is deleted while it boots ends at once, and never takes the Lease', async () => {
    const witness = await startWitness();
    await deployFixture(namespace, {
      name: 'slow-leader',
      port: false,
      env: { WITNESS: witness.url },
      rules: [{ resources: ['leases'], verbs: ['get', 'list', 'watch', 'create', 'update'] }],
      customize: (deployment) => keepExits(namespace, deployment),
    });
    await eventually(() => expect(witness.all('waiting')).toHaveLength(1), 60_000);
    await namespace.kubectl('scale', 'deployment/slow-leader', '--replicas=0');
    await eventually(
      async () => expect(await exitsOf(namespace, 'slow-leader')).toMatchObject([{ exitCode: 0 }]),
      60_000,
    );
    expect((await namespace.get('leases')).items).toEqual([]);
  });
});
