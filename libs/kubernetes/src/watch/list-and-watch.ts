import { backoffMs, messageOf, NestCloudError, pause } from 'nest-cloud-kubernetes/core/internal';
import type { ApiClient } from '../api/api-client.js';
import { KubernetesApiError, malformed } from '../api/api-error.js';
import { type Change, Feed, type Selection } from './feed.js';

// Low enough that a change shows well within 15 s of the server's return.
const BACKOFF = { initialMs: 250, maxMs: 6000 };
// A watch that ends sooner counts as a failure, or the loop could spin.
const HEALTHY_WATCH_MS = 2000;
const EXPECTED_REFUSAL_PAUSE_MS = 300_000;

/** The one list-and-watch loop. It never throws, and ends only on `signal`. */
export async function* listAndWatch(api: ApiClient, selection: Selection, signal: AbortSignal): AsyncGenerator<Change> {
  const feed = new Feed(api, selection, signal);
  let failures = 0;
  let relists = 0;
  while (!signal.aborted) {
    let error: NestCloudError | undefined;
    let watchedSince = Infinity;
    try {
      if (feed.version === undefined) yield* feed.list();
      for await (const change of feed.watch()) {
        watchedSince = Math.min(watchedSince, performance.now());
        yield change;
      }
    } catch (cause) {
      error = cause instanceof NestCloudError ? cause : malformed(`something unexpected (${messageOf(cause)})`);
    }
    if (signal.aborted) return;
    if (performance.now() - watchedSince >= HEALTHY_WATCH_MS) {
      failures = relists = 0;
      if (!error) continue;
    }
    error ??= new NestCloudError(
      'KUBERNETES_UNREACHABLE',
      'The Kubernetes API server ends watches as soon as they start.',
    );
    // An event that could not be read is a change that was missed.
    const mustRelist =
      (error instanceof KubernetesApiError && error.expired) || error.code === 'KUBERNETES_BAD_RESPONSE';
    if (mustRelist) feed.version = undefined;
    yield { type: 'failure', error };
    if (selection.expectsForbidden && !feed.hasListed && error.code === 'KUBERNETES_FORBIDDEN') {
      await pause(EXPECTED_REFUSAL_PAUSE_MS, signal);
    }
    // Counted apart, so that the relist which ends an outage does not wait as long as the outage's last retry.
    const backoff = backoffMs(mustRelist ? ++relists : ++failures, BACKOFF);
    await pause(error instanceof KubernetesApiError ? error.retryAfterMs + backoff : backoff, signal);
  }
}
