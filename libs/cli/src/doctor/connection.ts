import type { Log } from 'nest-cloud-kubernetes/core/internal';
import { Cluster, Pod, SERVICES } from 'nest-cloud-kubernetes/kubernetes/internal';
import type { App } from '../app/app.js';
import { type Command, misuse } from '../command.js';
import { isAllowed } from './access-review.js';
import type { Report } from './report.js';

/** What every check is given. */
export interface Visit {
  readonly command: Command;
  readonly report: Report;
  /** In the namespace where the app works. */
  readonly cluster: Cluster;
  /** The pod that `doctor` itself runs in, if any. */
  readonly pod: Pod;
  readonly podNamespace: string;
}

// The checks report each failed call themselves.
const SILENT: Log = { log: () => {}, warn: () => {}, error: () => {} };

/** Connects as the app would on this machine, and makes one call that needs no permission. */
export async function connect(app: App, command: Command, report: Report): Promise<Visit> {
  const { machine } = app.surroundings;
  const own = await Cluster.open(machine, app.options.kubernetes, SILENT);
  if (!own.enabled) {
    throw misuse(
      "No cluster is named. Give --context NAME, or --nest.cloud.kubernetes.enabled=true for the kubeconfig's current one.",
    );
  }
  const pod = new Pod(own, machine);
  const podNamespace = command.namespace ?? pod.details.namespace ?? own.namespace;
  const cluster = new Cluster(app.namespace ?? podNamespace, own.account, own.api, SILENT);
  await isAllowed(cluster.api, { verb: 'get', resource: SERVICES, namespace: cluster.namespace });
  report.add('ok', `${cluster.api.url.origin} answers. The app works in namespace ${cluster.namespace}.`);
  return { command, report, cluster, pod, podNamespace };
}
