import { backoffMs, pause } from 'nest-cloud-kubernetes/core/internal';

/** Runs `step` every `intervalMs` until `signal`, and sooner after a failure, which `step` reports itself. */
export async function repeat(step: () => Promise<boolean>, intervalMs: number, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted;) {
    failures = (await step()) ? 0 : failures + 1;
    await pause(failures === 0 ? intervalMs : backoffMs(failures, { initialMs: 1000, maxMs: intervalMs }), signal);
  }
}
