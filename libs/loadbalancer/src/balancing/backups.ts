import type { Attempt } from './attempt.js';
import type { BalancedCall } from './balanced-call.js';
import type { Allowance } from './retry-budget.js';
import type { Reach } from './subset.js';

// When a call that is waiting for one pod is also sent to another: Finagle's backup requests, but only on evidence.

/**
 * When a request that may have arrived can be sent again: `never`, as a POST; after a failure or a long stall if it is
 * `idempotent`, as a PUT; and at the first sign of a stall if it is `read-only`, as a GET.
 */
export type Repetition = 'never' | 'idempotent' | 'read-only';

export interface Backup {
  readonly reach: Reach;
  readonly allowance?: Allowance;
}

/** A pod that has stood still for this long is not just collecting garbage, and a whole burst may leave it. */
const LONG_STALL_MS = 1000;
/** A write that runs twice at once, or a call that leaves the pod which holds its state, needs a pod that is surely gone. */
const LATE_MS = 10_000;
const MIN_REVIEW_GAP_MS = 5;

/** The backup that `attempt` should get now, if any. */
export function backupFor(call: BalancedCall, attempt: Attempt, now: number): Backup | undefined {
  const { pods, request } = call;
  const { policy, budget } = pods;
  const isPodsFault = pods.stalls.examine(attempt, now);
  const isSent = attempt.sentAt !== undefined;
  if (isSent && request.repetition === 'never') return undefined;
  if (isSent && now >= patienceEndsAt(call, attempt))
    return budget.allowsRetry(budget.unanswered, policy.retry, now)
      ? { reach: 'usable', allowance: budget.unanswered }
      : undefined;
  if (!isPodsFault) return undefined;

  const waitedMs = now - attempt.startedAt;
  // A connection that races another costs the pods nothing: only one of them gets the request.
  if (!isSent) return pods.pinsCalls && waitedMs < LONG_STALL_MS ? undefined : { reach: 'usable' };
  if (pods.overload.isOn) return undefined;
  if (waitedMs >= LATE_MS && budget.unanswered.isHelping) return { reach: 'usable', allowance: budget.unanswered };
  if (request.repetition !== 'read-only' || !policy.backup.enabled || pods.pinsCalls) return undefined;
  const isAllowed = waitedMs >= LONG_STALL_MS ? budget.backups.isHelping : budget.allowsBackup(policy.backup, now);
  return isAllowed ? { reach: 'same-route', allowance: budget.backups } : undefined;
}

/** When to look at `attempt` again. Once it is overdue, the gaps grow with its age. */
export function nextReviewOf(call: BalancedCall, attempt: Attempt, now: number): number {
  const { startedAt, sentAt } = attempt;
  const soon = now + Math.max(MIN_REVIEW_GAP_MS, (now - startedAt) / 4);
  const overdueAt = call.pods.stalls.overdueAt(attempt);
  const patienceEnd = patienceEndsAt(call, attempt);
  return Math.min(
    overdueAt > now ? overdueAt : soon,
    patienceEnd > now ? patienceEnd : soon,
    sentAt === undefined ? startedAt + call.pods.policy.timeouts.connect : Infinity,
  );
}

/** `timeouts.headers` is the user's word that no answer takes so long. One who allows a call more time expects it to. */
function patienceEndsAt({ pods, request, limitMs }: BalancedCall, { startedAt, status }: Attempt): number {
  const { headers, overall } = pods.policy.timeouts;
  if (headers === undefined || status !== undefined || request.repetition === 'never') return Infinity;
  return startedAt + headers * Math.max(1, limitMs / overall);
}
