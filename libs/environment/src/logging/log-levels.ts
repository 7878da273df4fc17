import * as v from 'valibot';
import { idOf } from '../properties/key.js';
import { lettersOf } from '../properties/layer.js';
import { defineSettings } from '../settings/define-settings.js';
import { optional } from '../settings/setting.js';

/** Nest's levels, from the most talkative. */
export const LEVELS = ['verbose', 'debug', 'log', 'warn', 'error', 'fatal'] as const;
export type Level = (typeof LEVELS)[number];

/** The first of `LEVELS` that each name lets through. They are Nest's, Spring's and pino's. */
const THRESHOLDS = {
  all: 0,
  trace: 0,
  verbose: 0,
  debug: 1,
  info: 2,
  log: 2,
  warn: 3,
  warning: 3,
  error: 4,
  fatal: 5,
  off: 6,
  silent: 6,
} as const;
type Name = keyof typeof THRESHOLDS;

export const loggingSettings = defineSettings(
  'logging',
  v.object({
    level: optional(
      // One value, as in LOGGING_LEVEL=debug, is the app's own affair.
      v.union([v.record(v.string(), v.picklist(Object.keys(THRESHOLDS) as Name[])), v.string()]),
      "The lowest level that Nest's logger writes, for `root` or for a logger's context, such as `OrdersService`.",
    ),
  }),
  { shared: true },
);

/** Whether a context writes at a level, or `undefined` if neither it nor `root` is set. */
export type LevelFilter = (level: Level, context: string) => boolean | undefined;

export function levelFilter(names: Readonly<Record<string, Name>>): LevelFilter {
  // A variable cannot spell a context's case: LOGGING_LEVEL_ORDERS_SERVICE is `OrdersService`.
  const relaxed = (context: string): string => lettersOf(idOf(context));
  const thresholds = new Map(Object.entries(names).map(([context, name]) => [relaxed(context), THRESHOLDS[name]]));
  const root = thresholds.get('root');
  thresholds.delete('root');
  return (level, context) => {
    const threshold = (thresholds.size > 0 ? thresholds.get(relaxed(context)) : undefined) ?? root;
    return threshold === undefined ? undefined : LEVELS.indexOf(level) >= threshold;
  };
}
