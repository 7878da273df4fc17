import { type Log, messageOf, quote } from 'nest-cloud-kubernetes/core/internal';
import type { Eventually } from 'nest-cloud-kubernetes/management/internal';
import type { Component, Components } from './report.js';

const STATUSES: ReadonlySet<unknown> = new Set(['up', 'degraded', 'down']);

/** Runs one check so that it always answers: in time, without throwing, and once for all who ask meanwhile. */
export class Indicator {
  #running: Promise<Components> | undefined;
  #wasDown = false;

  constructor(
    private readonly name: string,
    private readonly check: () => unknown,
    private readonly timeoutMs: number,
    private readonly log: Log,
    private readonly redact: (text: string) => string,
  ) {}

  run(): Eventually<Components> {
    if (this.#running) return this.#running;
    try {
      const result = this.check();
      if (!isThenable(result)) return this.#note(this.#read(result));
      return (this.#running = this.#await(result));
    } catch (error) {
      return this.#note(this.#failure(error));
    }
  }

  async #await(pending: PromiseLike<unknown>): Promise<Components> {
    let timer: NodeJS.Timeout | undefined;
    const outcome = new Promise((resolve, reject) => {
      pending.then(resolve, reject);
      timer = setTimeout(() => reject(new Error(`It gave no answer within ${this.timeoutMs} ms.`)), this.timeoutMs);
    });
    try {
      return this.#note(this.#read(await outcome));
    } catch (error) {
      return this.#note(this.#failure(error));
    } finally {
      clearTimeout(timer);
      this.#running = undefined;
    }
  }

  #read(result: unknown): Components {
    if (isComponents(result)) return result;
    throw new Error(`It must return a terminus result, such as { ${this.name}: { status: 'up' } }.`);
  }

  #failure(error: unknown): Components {
    // Indicators in terminus's older style throw their result.
    const causes = (error as { causes?: unknown } | undefined)?.causes;
    if (isComponents(causes) && Object.values(causes).some(isDown)) return causes;
    return { [this.name]: { status: 'down', message: messageOf(error) } };
  }

  /** Logs changes only: a probe asks every few seconds. */
  #note(result: Components): Components {
    const components = Object.values(result).every(isUp) ? result : this.#redacted(result);
    const failed = Object.values(components).find(isDown);
    if (failed && !this.#wasDown) {
      const reason = typeof failed.message === 'string' ? `: ${quote(failed.message)}` : '.';
      this.log.warn(`The health indicator ${quote(this.name)} is down${reason}`);
    }
    if (!failed && this.#wasDown) this.log.log(`The health indicator ${quote(this.name)} is up again.`);
    this.#wasDown = failed !== undefined;
    return components;
  }

  /** A driver's error may quote its connection string. */
  #redacted(components: Components): Components {
    const safe = (detail: unknown, key: string): unknown =>
      typeof detail === 'string' && key !== 'status' ? this.redact(detail) : detail;
    return mapValues(components, (component) => mapValues(component, safe) as Component);
  }
}

function mapValues<T, R>(record: Readonly<Record<string, T>>, change: (value: T, key: string) => R): Record<string, R> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

function isUp({ status }: Component): boolean {
  return status === 'up';
}

function isDown({ status }: Component): boolean {
  return status === 'down';
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === 'function';
}

function isComponents(value: unknown): value is Components {
  if (typeof value !== 'object' || value === null) return false;
  const entries = Object.values(value);
  // A `Response`, a `Map` or an empty list has no entries either, and must not pass for a result with nothing down.
  if (entries.length === 0) return Object.prototype.toString.call(value) === '[object Object]';
  return entries.every((entry?: { status?: unknown }) => STATUSES.has(entry?.status));
}
