import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exitCodeOf, output, ROOT } from './commands.js';

export const LAB_SCRIPT: string = join(ROOT, 'test/cluster/cluster');

/** The node's address in the lab. The API server refuses loopback addresses in an EndpointSlice, but takes this. */
export const NODE_IP = '10.200.0.1';

/** The whole cluster, or the control plane alone. */
export type LabMode = 'full' | 'api';

/** Runs a command of the `cluster` script, such as `lab('signal', 'STOP', 'apiserver')`. */
export function lab(...args: string[]): Promise<string> {
  return output(LAB_SCRIPT, args);
}

/** What this machine lacks for a lab, such as "root". */
export async function labLacks(): Promise<string | undefined> {
  return process.platform === 'linux' ? (await lab('lacking')).trim() || undefined : 'Linux';
}

/** Does `work` with the lab that is up already, or else with a new one that is taken down afterwards. */
export async function withLab<T>(wanted: LabMode, work: (mode: LabMode) => Promise<T>): Promise<T> {
  const running = await lab('status').catch(() => undefined);
  if (running) return work(running.trim() as LabMode);

  process.env.LAB_STATE ??= join(tmpdir(), `k8s-lab-${process.pid}`);
  // Ctrl-C ends the children, and this process stays to take the cluster down.
  const stay = (): void => {};
  process.on('SIGINT', stay).on('SIGTERM', stay);
  try {
    return await work(await start(wanted));
  } finally {
    await lab('down');
    process.off('SIGINT', stay).off('SIGTERM', stay);
  }
}

/** Runs Node on the lab's node, where the API server and the pods answer, and returns its exit code. */
export function runInLab(mode: LabMode, args: readonly string[]): Promise<number> {
  const env = { TEST_CLUSTER_LAB: mode, TEST_CLUSTER_CONTEXT: 'lab' };
  const withKubeconfig = ['sh', '-c', 'TEST_CLUSTER_KUBECONFIG=$KUBECONFIG exec "$@"', 'sh'];
  return exitCodeOf(LAB_SCRIPT, ['run', ...withKubeconfig, process.execPath, ...args], { env });
}

/**
 * For a benchmark's entry file: `await enterLab()` runs that file again on the lab's node, and exits when it has.
 * Only in that second run does it return, so all that follows it can use `kubectl` and `TestNamespace`.
 */
export async function enterLab(wanted: LabMode = 'api'): Promise<void> {
  if (process.env.TEST_CLUSTER_LAB) return;
  const lacking = await labLacks();
  if (lacking) console.log(`  Skipped: this benchmark starts a cluster, which needs ${lacking}.`);
  const again = [...process.execArgv, ...process.argv.slice(1)];
  process.exit(lacking ? 0 : await withLab(wanted, (mode) => runInLab(mode, again)));
}

async function start(wanted: LabMode): Promise<LabMode> {
  console.log('Starting a cluster. The first time, this installs its programs...');
  if (wanted === 'full') {
    try {
      await lab('up', 'full');
      await lab('probe');
      return 'full';
    } catch (error) {
      console.error(`This machine cannot run pods, so only the control plane starts. ${String(error)}`);
    }
  }
  await lab('up', 'api');
  return 'api';
}
