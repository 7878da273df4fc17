import { randomBytes } from 'node:crypto';
import { eventually } from '../../support/eventually.js';
import { type ClientSettings, contextSettings, kubectl } from './kubectl.js';
import { lab } from './lab.js';

/** A way into the cluster, in the two forms that `EmbeddedApiServer` offers too. */
export interface Connection {
  readonly options: { enabled: true; client: ClientSettings; leader: { outsidePod: true } };
  readonly env: Record<string, string>;
}

export interface RoleRule {
  readonly verbs: readonly string[];
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  /** The default is every group. */
  readonly apiGroups?: readonly string[];
}

export interface PodSummary {
  readonly name: string;
  readonly ip: string;
  readonly ready: boolean;
  readonly terminating: boolean;
  readonly restarts: number;
}

const RBAC = 'rbac.authorization.k8s.io';

/** A namespace of a test's or a benchmark's own. */
export class TestNamespace {
  readonly name: string = `test-${randomBytes(4).toString('hex')}`;

  async create(): Promise<this> {
    await kubectl(['create', 'namespace', this.name]);
    await this.kubectl('wait', '--for=create', '--timeout=60s', 'serviceaccount/default');
    return this;
  }

  /** Stops its pods without a drain, so that they take no CPU from the next test. */
  async remove(): Promise<void> {
    await kubectl(['delete', 'namespace', this.name, '--wait=false', '--ignore-not-found']);
    await this.kubectl('delete', 'pods', '--all', '--grace-period=1', '--wait=false');
  }

  kubectl(...args: string[]): Promise<string> {
    return kubectl([`--namespace=${this.name}`, ...args]);
  }

  /** Takes whole manifests, with `apiVersion` and `kind`. */
  async apply(...items: object[]): Promise<void> {
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    await kubectl([`--namespace=${this.name}`, 'apply', '-f', '-'], { input });
  }

  /** `kubectl get`, parsed. */
  async get(...args: string[]): Promise<any> {
    return JSON.parse(await this.kubectl('get', ...args, '-o=json'));
  }

  /** The pods with this label selector, such as `app=provider`. */
  async pods(selector: string): Promise<PodSummary[]> {
    const { items } = await this.get('pods', `--selector=${selector}`);
    return items.map(({ metadata, status }: any) => ({
      name: metadata.name,
      ip: status.podIP,
      ready: status.containerStatuses?.every((container: any) => container.ready) ?? false,
      terminating: metadata.deletionTimestamp !== undefined,
      restarts: status.containerStatuses?.[0]?.restartCount ?? 0,
    }));
  }

  /** Waits until a Deployment is rolled out, and returns its pods. A failure carries their states and logs. */
  async rolledOut(deployment: string): Promise<PodSummary[]> {
    const selector = `app=${deployment}`;
    try {
      await this.kubectl('rollout', 'status', `deployment/${deployment}`, '--timeout=180s');
    } catch (error) {
      const logs = await this.kubectl('logs', `--selector=${selector}`, '--tail=30', '--prefix').catch(String);
      throw new Error(`${String(error)}\n${await this.kubectl('get', 'pods')}\n${logs}`);
    }
    return (await this.pods(selector)).filter((pod) => !pod.terminating);
  }

  /** Signals a pod's process in the lab. From the node, since a container's first process ignores these from inside. */
  async signal(pod: string, signal: 'SIGKILL' | 'SIGSTOP' | 'SIGCONT'): Promise<void> {
    const { containerID } = (await this.get('pod', pod)).status.containerStatuses[0];
    await lab('run', 'ctr', 'tasks', 'kill', '--signal', signal, containerID.replace('containerd://', ''));
  }

  /** Scales a Deployment, and waits until exactly that many pods are left, all ready. */
  async settled(deployment: string, replicas: number): Promise<PodSummary[]> {
    await this.kubectl('scale', `deployment/${deployment}`, `--replicas=${replicas}`);
    return eventually(async () => {
      const pods = await this.pods(`app=${deployment}`);
      if (pods.length === replicas && pods.every(({ ready, terminating }) => ready && !terminating)) return pods;
      throw new Error(`${deployment} has not settled at ${replicas} pods: ${JSON.stringify(pods)}`);
    }, 180_000);
  }

  /** The lab's administrator. A named cluster whose context has no token gives all rights in this namespace only. */
  async admin(): Promise<Connection> {
    const { oauthToken } = await contextSettings();
    if (oauthToken) return this.#connection(oauthToken);
    return this.serviceAccount('administrator', [{ verbs: ['*'], resources: ['*'] }]);
  }

  /** Creates or changes a ServiceAccount with a Role and a RoleBinding of the same name. */
  async serviceAccount(name: string, rules: readonly RoleRule[]): Promise<Connection> {
    const metadata = { name };
    await this.apply(
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      { apiVersion: `${RBAC}/v1`, kind: 'Role', metadata, rules: rules.map((rule) => ({ apiGroups: ['*'], ...rule })) },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'RoleBinding',
        metadata,
        roleRef: { apiGroup: RBAC, kind: 'Role', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace: this.name }],
      },
    );
    return this.#connection((await this.kubectl('create', 'token', name)).trim());
  }

  async #connection(oauthToken: string): Promise<Connection> {
    const client = { ...(await contextSettings()), namespace: this.name, oauthToken };
    const variables = Object.entries(client).map(([key, value]) => [
      `NEST_CLOUD_KUBERNETES_CLIENT_${key.toUpperCase()}`,
      value,
    ]);
    return {
      options: { enabled: true, client, leader: { outsidePod: true } },
      env: {
        NEST_CLOUD_KUBERNETES_ENABLED: 'true',
        NEST_CLOUD_KUBERNETES_LEADER_OUTSIDEPOD: 'true',
        ...Object.fromEntries(variables),
      },
    };
  }
}
