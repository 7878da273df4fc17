import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { folderWith } from '../support/app.js';
import { eventually } from '../support/eventually.js';
import { kubectl, type PodSummary, useNamespace } from './support/harness.js';
import { deploySamples, describeSamples, getFromPod } from './support/samples.js';

const APP_PORT = 8080;
const MANAGEMENT_PORT = 8081;
const PATIENCE_MS = 90_000;

describeSamples("the samples, from the Dockerfile's image and k8s/", () => {
  const namespace = useNamespace();
  let providers: PodSummary[];
  let consumer: PodSummary;

  beforeAll(async () => {
    // So that the manifests are held to the strictest of Kubernetes' own pod security standards.
    await kubectl(['label', 'namespace', namespace.name, 'pod-security.kubernetes.io/enforce=restricted']);
    await deploySamples(namespace);
    providers = await namespace.rolledOut('provider');
    [consumer] = (await namespace.rolledOut('consumer')) as [PodSummary];
  }, 900_000);

  const ask = (path: string) => getFromPod(namespace, consumer.name, APP_PORT, path);
  const logsOf = (...target: string[]) => namespace.kubectl('logs', '--tail=200', ...target);

  async function expectCallsOver(pods: PodSummary[]) {
    await eventually(async () => {
      const hosts = (await ask('/instance?name=provider')).map(({ host }: { host: string }) => host);
      expect(hosts.sort()).toEqual(pods.map(({ ip }) => ip).sort());
    }, PATIENCE_MS);
    const answered = new Set();
    // The balancer draws at random, so go on until all have answered.
    for (let call = 0; call < 12 || (answered.size < pods.length && call < 500); call++) {
      const { message, pod } = await ask('/message/send/hello');
      expect(message).toBe('send message complete, hello');
      answered.add(pod);
    }
    expect(answered).toEqual(new Set(pods.map(({ name }) => name)));
  }

  test('each pod has the kubernetes profile, passes its probes, and is named in its health details', async () => {
    expect(providers).toHaveLength(3);
    for (const { name, ip, ready, restarts } of [...providers, consumer]) {
      expect({ ready, restarts }).toEqual({ ready: true, restarts: 0 });
      expect(await logsOf(name)).toContain('Active profiles: kubernetes');
      for (const probe of ['startup', 'liveness', 'readiness']) {
        expect(await getFromPod(namespace, name, APP_PORT, `/health/${probe}`)).toMatchObject({ status: 'ok' });
      }
      const app = name.split('-')[0];
      const own = { inside: true, podName: name, podIp: ip, namespace: namespace.name, serviceAccount: app };
      // Only application-kubernetes.yaml opens this port.
      const health = () => getFromPod(namespace, name, MANAGEMENT_PORT, '/health');
      await eventually(async () =>
        expect((await health()).details.kubernetes).toMatchObject({ ...own, labels: { app } }),
      );
    }
  });

  test("the consumer lists the provider's three pods and spreads calls over all of them", async () => {
    expect(await ask('/service')).toEqual(['consumer', 'provider']);
    await expectCallsOver(providers);
  });

  test.each([4, 2])('it follows a scaling to %i', async (replicas) => {
    await namespace.kubectl('scale', 'deployment/provider', `--replicas=${replicas}`);
    await eventually(async () => {
      providers = await namespace.rolledOut('provider');
      expect(providers).toHaveLength(replicas);
    }, PATIENCE_MS);
    await expectCallsOver(providers);
  });

  test('kubectl edit of the ConfigMap changes the greeting with no restart', async () => {
    expect((await ask('/message/send/hello')).greeting).toBe('Hello from the ConfigMap');
    const editor = `const fs = require('node:fs'), file = process.argv[2];
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('Hello from the ConfigMap', 'Edited'));`;
    const KUBE_EDITOR = `node ${join(folderWith({ 'editor.cjs': editor }), 'editor.cjs')}`;
    await kubectl([`--namespace=${namespace.name}`, 'edit', 'configmap/provider'], { env: { KUBE_EDITOR } });

    for (const { name } of providers) {
      const greet = () => getFromPod(namespace, name, APP_PORT, '/message/send/hello');
      await eventually(async () => expect((await greet()).greeting).toBe('Edited'), PATIENCE_MS);
    }
    expect(await namespace.rolledOut('provider')).toEqual(providers.map((pod) => ({ ...pod, restarts: 0 })));
  });

  test('the Job reads its config, calls the provider, and exits by itself', async () => {
    await deploySamples(namespace, 'k8s/job');
    await namespace.kubectl('wait', '--for=condition=Complete', '--timeout=120s', 'job/job');
    expect((await namespace.get('job/job')).status.failed).toBeUndefined();
    const sent = [...(await logsOf('job/job')).matchAll(/provider-[\w-]+: send message complete, (\w+)/g)];
    expect(sent.map(([, content]) => content)).toEqual(['first', 'second', 'third']);
  });

  test("the optional Ingress is accepted, and names a port of the consumer's Service", async () => {
    const ingress = await namespace.kubectl('apply', '-k', 'k8s/ingress', '--dry-run=server', '-o=json');
    const { name, port } = JSON.parse(ingress).spec.rules[0].http.paths[0].backend.service;
    expect((await namespace.get(`service/${name}`)).spec).toMatchObject({ type: 'NodePort', ports: [port] });
  });

  test('with the Role removed, the error names the verb, resource and namespace, and the rule to add', async () => {
    await namespace.kubectl('delete', 'role/consumer', 'role/provider');
    const where = `in namespace "${namespace.name}"`;

    // A running app finds out when it needs something new, and goes on with what it has.
    await eventually(async () => {
      await ask('/instance?name=consumer').catch(() => {});
      const logs = await logsOf(consumer.name);
      expect(logs).toMatch(new RegExp(`may not (list|watch) endpointslices ${where}`));
      expect(logs).toContain('{ apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: [');
    }, PATIENCE_MS);
    await expectCallsOver(providers);

    // A new pod does not start without its ConfigMap.
    await namespace.kubectl('rollout', 'restart', 'deployment/provider');
    await eventually(async () => {
      const logs = await logsOf('--selector=app=provider');
      expect(logs).toMatch(new RegExp(`may not (get|list) configmaps "provider" ${where}`));
      expect(logs).toContain('{ apiGroups: [""], resources: ["configmaps"], resourceNames: ["provider"], verbs: [');
    }, PATIENCE_MS);
  });
});
