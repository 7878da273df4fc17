import { quote } from 'nest-cloud-kubernetes/core/internal';
import { misuse } from '../command.js';
import type { Field, Manifest, Manifests } from './manifests.js';

/** One container of a workload's pods. */
export interface Workload {
  /** Names it alone, also for `--workload`. */
  readonly id: string;
  readonly manifest: Manifest;
  /** The pod's `metadata` and `spec`. */
  readonly pod: Field;
  readonly container: Field;
}

const KINDS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'Rollout', 'Job', 'CronJob', 'Pod'];
const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

/**
 * The containers that run the app. A chart also brings databases and sidecars, so without `named` they are those in whose
 * workload's or image's name the app's name stands, if there are any.
 */
export function selectWorkloads(
  manifests: Manifests,
  named: readonly string[],
  appName: string | undefined,
): { chosen: Workload[]; skipped: Manifest[] } {
  const all = KINDS.flatMap((kind) => manifests.all(kind)).map(containersOf);
  const pick = (containers: Workload[]): Workload[] => mainOf(containers, appName);
  const byName = (name: string): Workload[] => {
    const [workload, container] = name.split('/');
    const found = all.flatMap((containers) => {
      if (containers[0]?.manifest.name !== workload) return containers.filter(({ id }) => id === name);
      return container ? containers.filter((each) => each.container.at('name').text === container) : pick(containers);
    });
    if (found.length > 0) return found;
    throw misuse(`The input has no workload ${quote(name)}. Write --workload NAME or NAME/CONTAINER.`);
  };
  const mains = all.flatMap(pick).filter(({ manifest }) => !isHelmTest(manifest));
  const imageOf = ({ container }: Workload): string | undefined => container.at('image').text;
  // By image first: the chart "orders" calls its database orders-postgresql.
  const guesses = [
    mains.filter((workload) => hasName(imageOf(workload)?.split('/').at(-1), appName)),
    mains.filter(({ manifest, container }) => [manifest.name, container.at('name').text].includes(appName)),
    mains.filter(({ manifest }) => hasName(manifest.name, appName)),
  ];
  const chosen = named.length > 0 ? named.flatMap(byName) : (guesses.find(({ length }) => length > 0) ?? mains);
  if (chosen.length === 0)
    throw misuse('The input holds no Deployment or other workload. Pipe in all that is rendered.');
  const taken = new Set(chosen.map(({ manifest }) => manifest));
  return { chosen, skipped: all.flatMap(([first]) => (first && !taken.has(first.manifest) ? first.manifest : [])) };
}

function containersOf(manifest: Manifest): Workload[] {
  const { kind, namespace, name, root } = manifest;
  const owner = kind === 'CronJob' ? root.at('spec', 'jobTemplate') : root;
  const pod = kind === 'Pod' ? root : owner.at('spec', 'template');
  return pod.at('spec', 'containers').items.map((container) => ({
    id: `${kind}:${namespace}:${name}:${container.at('name').text}`,
    manifest,
    pod,
    container,
  }));
}

function mainOf(containers: Workload[], appName: string | undefined): Workload[] {
  const wanted = containers[0]?.pod.at('metadata', 'annotations', DEFAULT_CONTAINER).text ?? appName;
  const main =
    containers.find(({ container }) => container.at('name').text === wanted) ??
    containers.find(({ container }) => hasName(container.at('image').text?.split('/').at(-1), appName));
  return main ? [main] : containers.slice(0, 1);
}

function hasName(text: string | undefined, name: string | undefined): boolean {
  return name !== undefined && `-${text?.replace(/[:@].*/, '')}-`.includes(`-${name}-`);
}

function isHelmTest({ root }: Manifest): boolean {
  return root.at('metadata', 'annotations', 'helm.sh/hook').text?.startsWith('test') ?? false;
}
