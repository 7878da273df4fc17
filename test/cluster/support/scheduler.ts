import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { KUBECONFIG } from './kubectl.js';

export interface Scheduler {
  stop(signal: NodeJS.Signals): Promise<void>;
}

/** A real kube-scheduler, which is client-go's election on the named Lease. It runs only on the lab's node. */
export function startScheduler(namespace: string, lease: string, flags: readonly string[] = []): Scheduler {
  if (!KUBECONFIG) throw new Error('A kube-scheduler is started only in the lab.');
  const election = [`--leader-elect-resource-namespace=${namespace}`, `--leader-elect-resource-name=${lease}`];
  const args = [`--kubeconfig=${KUBECONFIG}`, '--secure-port=0', '--leader-elect=true', ...election, ...flags];
  const child = spawn('kube-scheduler', args, { stdio: 'ignore' });
  const closed = once(child, 'close');
  return {
    async stop(signal) {
      child.kill(signal);
      await closed;
    },
  };
}
