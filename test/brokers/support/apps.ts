import { join } from 'node:path';
import { afterTest, folderWith } from '../../support/app.js';
import { eventually } from '../../support/eventually.js';
import { startNode } from '../../support/process.js';
import type { Report, Setup } from '../fixtures/subject.js';

const ROOT = join(import.meta.dirname, '../../..');

/** Each scenario runs with our shutdown on both major versions, and with Nest's own. */
export const OURS = [
  { shutdown: 'ours', nest: 12 },
  { shutdown: 'ours', nest: 11 },
] as const;
export const STOCK = { shutdown: 'stock', nest: 12 } as const;
export type Variant = (typeof OURS)[number] | typeof STOCK;

/** Runs a program of test/brokers/fixtures until it has booted. */
export async function startApp<T extends Setup>(
  program: string,
  { shutdown, nest }: Variant,
  setup: Omit<T, 'shutdown'>,
) {
  const preload = nest === 11 ? ['--import', join(ROOT, 'test/nest-11/register.js')] : [];
  const app = startNode([...preload, join(ROOT, `dist/test/brokers/fixtures/${program}.js`)], {
    env: { SETUP: JSON.stringify({ ...setup, shutdown }), KAFKAJS_NO_PARTITIONER_WARNING: '1' },
    cwd: folderWith(),
  });
  afterTest(() => app.stop('SIGKILL'));
  await app.printed(new RegExp(`Booted on Nest ${nest}`));

  const reports = (event: Report['event']) =>
    Array.from(app.output().matchAll(/^report (.*)\n/gm), ([, json]) => JSON.parse(json) as Report).filter(
      (report) => report.event === event,
    );
  const ids = (event: Report['event']) => reports(event).map(({ id }) => id!);
  return {
    ...app,
    ids,
    hasStarted: (count: number) =>
      eventually(() => {
        if (ids('started').length < count) throw new Error(`Fewer than ${count} have started:\n${app.output()}`);
      }, 60_000),
    /** Sends SIGTERM, and tells how the app's work ended. */
    async terminate() {
      const sentAt = Date.now();
      const exitCode = await app.stop();
      const signalledAt = reports('signalled')[0].at;
      return {
        exitCode,
        tookMs: Date.now() - sentAt,
        lastStartMs: Math.max(0, ...reports('started').map(({ at }) => at - signalledAt)),
        unfinished: ids('started').filter((id) => !ids('finished').includes(id)),
        complaints: app.output().match(/^.*(WARN|ERROR|Unhandled).*$/gm) ?? [],
      };
    },
  };
}

/** Prints a scenario's figures, so that a run shows ours beside stock Nest's. */
export function say(scenario: string, { shutdown, nest }: Variant, figures: Record<string, number>) {
  process.stdout.write(`${scenario}, ${shutdown} on Nest ${nest}: ${JSON.stringify(figures)}\n`);
}

export function repeated<T>(items: readonly T[]) {
  const seen = new Set<T>();
  return items.filter((item) => seen.has(item) || !seen.add(item));
}
