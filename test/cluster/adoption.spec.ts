import { expect, test } from '@jest/globals';
import { ConfigMapModule, Environment } from 'nest-cloud-kubernetes/config';
import pg from 'pg';
import { Broker, lackingFor } from '../brokers/support/brokers.js';
import { afterTest, boot } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { describeUnless } from '../support/programs.js';
import { deployFixture, describePods, useNamespace } from './support/harness.js';
import { NODE_IP } from './support/lab.js';

const RULES = [
  { verbs: ['get', 'list', 'watch'], resources: ['configmaps', 'secrets'] },
  { verbs: ['create'], resources: ['events'] },
];
const configMap = (name: string, data: object) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});

describePods('an app that was written for envFrom', () => {
  const namespace = useNamespace();

  test('is live, and a refused edit shows in kubectl describe and in the next pod, with no Secret', async () => {
    await namespace.apply(configMap('adopted', { WORKERS: '8' }), secret('adopted', { DB_PASSWORD: 'marker-one' }));
    const pods = await deployFixture(namespace, { name: 'adopted', replicas: 2, rules: RULES });
    const allShow = (values: object) =>
      eventually(async () => {
        for (const { ip } of pods) expect(await (await fetch(`http://${ip}:8080`)).json()).toMatchObject(values);
      });
    await allShow({ workers: 8, atBoot: { password: 'marker-one' }, inProcess: false });

    await namespace.apply(configMap('adopted', { WORKERS: '9', PRICING_VAT_RATE: '19' }));
    await namespace.apply(secret('adopted', { DB_PASSWORD: 'marker-two' }));
    await allShow({ workers: 8, db: { password: 'marker-two' }, inProcess: false });
    await eventually(async () =>
      expect(await namespace.kubectl('describe', 'configmap', 'adopted')).toMatch(
        /Warning +EditRefused .*PRICING_VAT_RATE/,
      ),
    );
    const { items } = await namespace.get('events', '--field-selector=reason=EditRefused');
    expect([items.length, JSON.stringify(items).includes('marker')]).toEqual([1, false]);

    await namespace.kubectl('scale', 'deployment', 'adopted', '--replicas=3');
    await eventually(async () => {
      const statuses = JSON.stringify((await namespace.get('pods')).items.map((pod: any) => pod.status));
      expect(statuses).toMatch(/"message":"The boot failed. The settings under pricing .*PRICING_VAT_RATE/);
      expect(statuses).not.toContain('marker');
    }, 90_000);
  }, 300_000);

  test('an immutable ConfigMap is replaced with no value lost', async () => {
    const immutable = (greeting: string) => ({ ...configMap('settings', { greeting }), immutable: true });
    const { env } = await namespace.admin();
    await namespace.apply(immutable('hello'));
    const { app } = await boot({
      env: { ...env, NEST_APPLICATION_NAME: 'settings' },
      imports: [ConfigMapModule.forRoot()],
    });
    const environment = app.get(Environment);
    const seen: unknown[] = [];
    environment.changes.subscribe(() => seen.push(environment.get('greeting')));
    await namespace.kubectl('delete', 'configmap', 'settings');
    await eventually(() => expect(environment.status.stale).toBe(true));
    await namespace.apply(immutable('hej'));
    await eventually(() => expect([seen, environment.status.stale]).toEqual([['hej'], false]));
  });
});

describeUnless(lackingFor('PostgreSQL'), 'with TypeORM and PostgreSQL', () => {
  describePods('rotating the password under load', () => {
    const namespace = useNamespace();

    test('fails no query, and turns no pod unready', async () => {
      const postgres = new Broker('PostgreSQL', NODE_IP);
      afterTest(() => postgres.stop());
      await postgres.start();
      const admin = await eventually(async () => {
        const client = new pg.Client({ host: postgres.file(''), port: postgres.port, user: 'postgres' });
        return (await client.connect(), client);
      }, 60_000);
      afterTest(() => admin.end());
      const use = async (user: string, password: string) => {
        await admin.query(`alter role ${user} login password '${password}'`);
        await namespace.apply(
          secret('db', { DB_HOST: NODE_IP, DB_PORT: `${postgres.port}`, DB_USER: user, DB_PASSWORD: password }),
        );
      };
      await admin.query('create role app_a; create role app_b');
      await use('app_a', 'first');
      const pods = await deployFixture(namespace, {
        name: 'rotating',
        replicas: 2,
        rules: RULES,
        readinessPath: '/health/readiness',
      });

      const answers = new Map<string, number>();
      let isLoaded = true;
      const deadline = performance.now() + 150_000;
      const load = pods.flatMap(({ ip }) =>
        ['/', '/', '/', '/health/readiness'].map(async (path) => {
          while (isLoaded && performance.now() < deadline) {
            const response = await fetch(`http://${ip}:8080${path}`);
            const text = await response.text();
            const answer = path === '/' && response.ok ? text : `${path} ${response.status}`;
            answers.set(answer, (answers.get(answer) ?? 0) + 1);
          }
        }),
      );
      afterTest(() => ((isLoaded = false), Promise.allSettled(load)));
      const served = async (user: string) => {
        const before = answers.get(user) ?? 0;
        await eventually(() => expect(answers.get(user)).toBeGreaterThan(before + 300), 60_000);
      };

      await served('app_a');
      for (const [user, old, password] of [
        ['app_b', 'app_a', 'second'],
        ['app_a', 'app_b', 'third'],
      ] as const) {
        await use(user, password);
        const sessions = () => admin.query('select 1 from pg_stat_activity where usename = $1', [old]);
        await eventually(async () => expect((await sessions()).rowCount).toBe(0), 60_000);
        await admin.query(`alter role ${old} nologin password null`);
        await served(user);
      }
      isLoaded = false;
      await Promise.all(load);
      expect([...answers.keys()].sort()).toEqual(['/health/readiness 200', 'app_a', 'app_b']);
    }, 300_000);
  });
});
