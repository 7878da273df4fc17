/** The part of Nest's `Logger` that plain classes write to. Module files pass a real one in. */
export interface Log {
  log(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** A log whose errors come from users' code, which may quote the settings that it was given. */
export function redactingLog(log: Log, redact: (text: string) => string): Log {
  return { log: (line) => log.log(line), warn: (line) => log.warn(line), error: (line) => log.error(redact(line)) };
}
