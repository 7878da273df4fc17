import { type Contributions, type Metric, plainMetric } from 'nest-cloud-kubernetes/core/internal';
import type { ElectedLeadership } from './elected-leadership.js';

/** Leaves the election's part of `/info`, the metrics and the drain. */
export function contribute(leadership: ElectedLeadership, { info, metrics, drainHooks }: Contributions): void {
  const { lease, identity } = leadership.candidacy;
  const metric = (type: 'gauge' | 'counter', name: string, help: string, value: number): Metric =>
    plainMetric(type, `nest_cloud_leader_${name}`, help, value, { lease });

  info.set('leaderElection', () => ({
    lease,
    identity,
    leaderId: leadership.leaderId ?? null,
    isLeader: leadership.isLeader,
  }));
  metrics.push(() => [
    metric('gauge', 'is_leader', 'Whether this process leads.', Number(leadership.isLeader)),
    metric('counter', 'terms_total', 'Terms that this process has begun.', leadership.terms),
    metric('counter', 'failures_total', 'Reads and writes of the Lease that failed.', leadership.election.failures),
  ]);
  drainHooks.push({ onDrain: () => leadership.stop() });
}
