/** The part of Nest's `Logger` that plain classes write to. Module files pass a real one in. */
export interface Log {
  log(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
