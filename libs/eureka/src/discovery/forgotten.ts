import { TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { type InstanceInfo, keyOf } from '../wire/instance-info.js';
import type { Applications } from '../wire/read-applications.js';
import type { RegistryCopy } from './registry-copy.js';

/** What led up to a full fetch. */
export interface Evidence {
  /** The delta that was fetched just before, and could not be applied. */
  readonly delta: Applications | undefined;
  readonly afterOutage: boolean;
}

/**
 * A registry that restarts without peers lists each instance again only at its next heartbeat. So `next` keeps those
 * that the server seems to have forgotten, rather than removed, for the time of two heartbeats.
 */
export async function keepForgotten(before: RegistryCopy, next: RegistryCopy, evidence: Evidence): Promise<void> {
  const { delta, afterOutage } = evidence;
  const deletions = delta?.instances.filter(({ actionType }) => actionType === 'DELETED') ?? [];
  const deleted = new Set(deletions.map(({ app, id }) => keyOf(app, id)));
  const { missing, unchanged } = await next.comparedWith(before);
  const unexplained = missing.filter(({ app, id }) => !deleted.has(keyOf(app, id)));
  // An instance that registers again has a new stamp, so unchanged ones show that the server has kept its memory.
  const hasRestarted = unexplained.length > unchanged;
  // Without a delta or an outage it may be a plain rollout, and old addresses must not compete with new ones.
  const isForgotten = (info: InstanceInfo): boolean => delta !== undefined || afterOutage || !next.named(info.app);
  const forgotten = hasRestarted ? unexplained.filter(isForgotten) : [];

  const earlier = [...before.presumed].filter(([key]) => !deleted.has(key)).map(([, presumed]) => presumed);
  const slice = new TimeSlice();
  for (const { info, until } of [...earlier, ...forgotten.map((info) => ({ info, until: deadlineOf(info) }))]) {
    if (slice.isSpent) await slice.next();
    next.presume(info, until);
  }
}

function deadlineOf({ lease }: InstanceInfo): number {
  return performance.now() + Math.min(2 * lease.renewalIntervalInSecs, lease.durationInSecs) * 1000;
}
