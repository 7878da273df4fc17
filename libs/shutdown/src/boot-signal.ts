import { readFileSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { sigtermWasIgnored } from 'nest-cloud-kubernetes/runtime/internal';

// `enableGracefulShutdown` is called only once `NestFactory.create` has resolved. An earlier SIGTERM ends a process by
// itself, except in two cases, which this file covers from the moment it is imported: the process is PID 1, for which
// the kernel ignores the signal, or something else listens to it.

let wasSignalled = false;

if (process.pid === 1 && sigtermWasIgnored()) onSignal();
else if (process.pid === 1 || process.listenerCount('SIGTERM') > 0) listen();
else process.on('newListener', onNewListener);

/** Stops watching, and tells whether a SIGTERM has come. */
export function claimBootSignal(): boolean {
  process.off('newListener', onNewListener).off('SIGTERM', onSignal);
  return wasSignalled;
}

function onNewListener(event: string | symbol): void {
  if (event !== 'SIGTERM') return;
  process.off('newListener', onNewListener);
  listen();
}

/** First and once, so that it is gone when another listener, such as signal-exit's, counts the listeners. */
function listen(): void {
  process.prependOnceListener('SIGTERM', onSignal);
}

function onSignal(): void {
  wasSignalled = true;
  if (process.listenerCount('SIGTERM') > 0) return;
  // The other listener has left since, and this one must not stand in for it.
  if (process.pid !== 1) return void process.kill(process.pid, 'SIGTERM');
  if (!entryEnablesShutdown()) return;
  // Not through Nest's logger, which may be holding its lines back until the app has booted.
  writeSync(process.stderr.fd, 'SIGTERM during the boot: exiting.\n');
  process.exit(0);
}

/**
 * A boot may wait for a database for minutes, so the signal cannot be left for later. But a program that does not use this
 * shutdown, such as a migration, must go on as it would have, and until the call is made only its text can tell.
 */
function entryEnablesShutdown(): boolean {
  try {
    const entry = process.argv[1] ?? '';
    // `node dist/main` names it without its extension.
    return readFileSync(createRequire(entry).resolve(entry), 'utf8').includes('enableGracefulShutdown');
  } catch {
    return false;
  }
}
