import { ConsoleLogger, Logger, type LoggerService } from '@nestjs/common';
import type { LayeredEnvironment } from '../layered-environment.js';
import { type Level, type LevelFilter, levelFilter, LEVELS, loggingSettings } from './log-levels.js';

// A context is a class's name. A longer last argument is a stack or a message.
const MAX_CONTEXT_LENGTH = 100;

/** Stands between Nest's `Logger` and whatever the app logs with, since that has one set of levels for all contexts. */
class FilteringLogger implements LoggerService {
  readonly verbose = this.#method('verbose');
  readonly debug = this.#method('debug');
  readonly log = this.#method('log');
  readonly warn = this.#method('warn');
  readonly error = this.#method('error');
  readonly fatal = this.#method('fatal');
  /** The levels that the app's code chose. They hold where no setting does. */
  #own: readonly Level[];

  constructor(
    readonly target: LoggerService,
    public filter: LevelFilter,
  ) {
    this.#own = LEVELS.filter((level) =>
      target instanceof ConsoleLogger ? target.isLevelEnabled(level) : Logger.isLevelEnabled(level),
    );
    target.setLogLevels?.([...LEVELS]);
  }

  setLogLevels(levels: Level[]): void {
    const chosen = new ConsoleLogger({ logLevels: levels });
    this.#own = LEVELS.filter((level) => chosen.isLevelEnabled(level));
  }

  remove(): void {
    this.target.setLogLevels?.([...this.#own]);
    if (activeLogger() === this) Logger.overrideLogger(this.target);
  }

  #method(level: Level): (message: unknown, ...rest: unknown[]) => void {
    return (message, ...rest) => {
      const last = rest.at(-1);
      const context = typeof last === 'string' && last.length <= MAX_CONTEXT_LENGTH ? last : '';
      if (this.filter(level, context) ?? this.#own.includes(level)) this.target[level]?.(message, ...rest);
    };
  }
}

/** `undefined` under `logger: false`. */
function activeLogger(): LoggerService | undefined {
  return new Logger().localInstance;
}

/** Keeps Nest's logger at the levels of `logging.level.*`. While none is set, the logger is left as it is. */
export function followLogLevels(environment: LayeredEnvironment): { apply(): void; restore(): void } {
  const settings = environment.bind(loggingSettings);
  let installed: FilteringLogger | undefined;
  const restore = (): void => {
    installed?.remove();
    installed = undefined;
  };
  const apply = (): void => {
    const { level } = settings.value;
    if (typeof level !== 'object' || Object.keys(level).length === 0) return restore();
    if (installed && activeLogger() === installed) return void (installed.filter = levelFilter(level));
    restore();
    const target = activeLogger();
    if (target) Logger.overrideLogger((installed = new FilteringLogger(target, levelFilter(level))));
  };
  settings.changes.subscribe(apply);
  apply();
  return { apply, restore };
}
