import { type Contributions, type Metric, plainMetric } from 'nest-cloud-kubernetes/core/internal';
import type { ElectedLeadership } from './elected-leadership.js';

/** Leaves the election's part of `/info`, the metrics and the drain. */
export function contribute(leadership: ElectedLeadership, shared: Contributions): void {
  const { lease, identity } = leadership.candidacy;
  const metric = (type: 'gauge' | 'counter', name: string, help: string, value: number): Metric =>
    plainMetric(type, `nest_cloud_leader_${name}`, help, value, { lease });

  shared.election = () => ({
    lease,
    identity,
    leaderId: leadership.leaderId ?? null,
    isLeader: leadership.isLeader,
  });
  shared.metrics.push(() => [
    metric('gauge', 'is_leader', 'Whether this process leads.', Number(leadership.isLeader)),
    metric('counter', 'terms_total', 'Terms that this process has begun.', leadership.terms),
    metric('counter', 'failures_total', 'Reads and writes of the Lease that failed.', leadership.election.failures),
  ]);
  shared.drainHooks.push({ onDrain: () => leadership.stop() });
}
