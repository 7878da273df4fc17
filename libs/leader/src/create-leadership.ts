import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { type Log, withoutRepeats } from 'nest-cloud-kubernetes/core/internal';
import { type Cluster, HOW_TO_SWITCH_ON, type Pod } from 'nest-cloud-kubernetes/kubernetes/internal';
import { ElectedLeadership } from './elected-leadership.js';
import { type Election, FixedElection } from './election/election.js';
import { LeaseApi } from './election/lease-api.js';
import { LeaseElection } from './election/lease-election.js';
import { planElection } from './plan.js';
import { leaderSettings, type LeaderSettings } from './settings.js';

interface Surroundings {
  readonly applicationName: string | undefined;
  readonly inPod: boolean;
  readonly cluster: Cluster;
  readonly pod: Pod;
  readonly log: Log;
}

export function createLeadership(settings: LeaderSettings, surroundings: Surroundings): ElectedLeadership {
  const { applicationName, inPod, cluster, pod, log } = surroundings;
  const { enabled, lease, timing } = planElection(settings, { applicationName, namespace: cluster.namespace });
  // The suffix keeps a restarted container, or a second app in one process, from passing for the holder.
  const identity = `${pod.details.podName ?? hostname()}_${randomBytes(4).toString('hex')}`;

  const stayOut = (why: string): Election => {
    log.log(why);
    return new FixedElection();
  };
  const chooseElection = (): Election => {
    const { prefix } = leaderSettings;
    if (!enabled) return stayOut('Leader election is switched off, so this process never leads.');
    if (!cluster.enabled) {
      if (settings.standalone) return new FixedElection(identity);
      return stayOut(
        `Kubernetes is off, so nobody leads. ${HOW_TO_SWITCH_ON} To lead without it, set ${prefix}.standalone.`,
      );
    }
    // A laptop that only reads the cluster's config would take the Lease when the pods restart, and keep it.
    if (!inPod && !settings.outsidePod)
      return stayOut(
        `This process is in no pod, so it stays out of the election. To compete, set ${prefix}.outside-pod=true.`,
      );
    return new LeaseElection(new LeaseApi(cluster, lease), identity, timing, withoutRepeats(log));
  };
  const candidacy = {
    identity,
    lease: `${lease.namespace}/${lease.name}`,
    stopTimeoutMs: settings.election.stopTimeout,
  };
  return new ElectedLeadership(candidacy, chooseElection(), log);
}
