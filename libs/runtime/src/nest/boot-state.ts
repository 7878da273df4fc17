import { expectPrivateMember } from './private-member.js';

/** Gives a test of whether the app's `init()` has ended. A microservice says so before its hooks have run. */
export function initStateOf(app: object): () => boolean {
  const state = app as { isInitialized?: unknown };
  expectPrivateMember(
    typeof state.isInitialized === 'boolean',
    "Nest's isInitialized",
    'a signal does not halt the boot',
  );
  return () => state.isInitialized !== false;
}
