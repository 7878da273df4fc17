import { join } from 'node:path';
import { ROOT } from './commands.js';
import { lab } from './lab.js';
import type { PodSummary, RoleRule, TestNamespace } from './namespace.js';

export interface FixtureOptions {
  /** Of the Deployment, the Service and the ServiceAccount; also the `app` label and the application's name. */
  readonly name: string;
  /** The file in test/cluster/fixtures, without its extension. The default is `name`. */
  readonly program?: string;
  readonly replicas?: number;
  readonly env?: Readonly<Record<string, string>>;
  /** The Role of its ServiceAccount. */
  readonly rules?: readonly RoleRule[];
  /** Where it listens; its Service forwards port 80 there. The default is 8080, and `false` means nowhere. */
  readonly port?: number | false;
  /** The path of its readiness probe. Without one it is ready once the port is open. */
  readonly readinessPath?: string;
  /** Changes the Deployment before it is applied. */
  readonly customize?: (deployment: any) => void;
}

const IMAGE = 'lab.local/node:1';
const MOUNTED = ['package.json', 'node_modules', 'dist'];

/**
 * Runs a program of test/cluster/fixtures in the lab, and returns its pods once they are ready. The pods mount the
 * checkout, so no image is built and every development dependency is at hand. Calling it again rolls out the change.
 */
export async function deployFixture(namespace: TestNamespace, options: FixtureOptions): Promise<PodSummary[]> {
  const { name, rules = [], port = 8080 } = options;
  const images = await lab('run', 'ctr', 'images', 'list', '--quiet');
  if (!images.includes(IMAGE)) await lab('image', IMAGE);
  await namespace.serviceAccount(name, rules);
  const deployment = deploymentOf(options);
  options.customize?.(deployment);
  const spec = { selector: { app: name }, ports: [{ name: 'http', port: 80, targetPort: port }] };
  await namespace.apply(deployment, ...(port ? [{ apiVersion: 'v1', kind: 'Service', metadata: { name }, spec }] : []));
  return namespace.rolledOut(name);
}

function deploymentOf(options: FixtureOptions): object {
  const { name, replicas = 1 } = options;
  const labels = { app: name };
  const volumes = MOUNTED.map((entry, i) => ({ name: `checkout-${i}`, hostPath: { path: join(ROOT, entry) } }));
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
      template: {
        metadata: { labels },
        spec: { serviceAccountName: name, volumes, containers: [containerOf(options)] },
      },
    },
  };
}

function containerOf({ name, program = name, env, port = 8080, readinessPath }: FixtureOptions): object {
  const check = readinessPath ? { httpGet: { port, path: readinessPath } } : { tcpSocket: { port } };
  const variables = Object.entries({ NEST_APPLICATION_NAME: name, NO_COLOR: '1', ...env });
  return {
    name,
    image: IMAGE,
    command: ['node', `/app/dist/test/cluster/fixtures/${program}.js`],
    env: variables.map(([variable, value]) => ({ name: variable, value })),
    volumeMounts: MOUNTED.map((entry, i) => ({ name: `checkout-${i}`, mountPath: `/app/${entry}`, readOnly: true })),
    readinessProbe: port ? { ...check, periodSeconds: 1, timeoutSeconds: 5 } : undefined,
  };
}
