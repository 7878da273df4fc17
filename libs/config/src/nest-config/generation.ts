import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import {
  assignVariable,
  isLaidVariable,
  maskWithParts,
  ownVariable,
  redactWithParts,
  type Snapshot,
  sourceVariables,
  type Variables,
} from 'nest-cloud-kubernetes/environment/internal';
import {
  type ConfigFactory,
  type ConfigModuleLike,
  DetachedConfigService,
} from 'nest-cloud-kubernetes/runtime/internal';
import type { EarlyReads } from './early-reads.js';
import { changedVariables } from './process-variables.js';

/** One call of `withEnvironment`. */
export interface ConfigRoot {
  readonly module: ConfigModuleLike;
  /** Those of `forRoot`, without `load`. */
  readonly options: object;
  /** Whether it was given the result of `forRoot`, whose env files cannot be read again. */
  readonly isFinished: boolean;
  readonly earlyReads: EarlyReads;
}

// Linux refuses to start a child process with a variable of 128 KiB.
const MAX_PUBLIC_LENGTH = 32 * 1024;
const MAX_MESSAGE_LENGTH = 4000;
const VALIDATION_MS = 10_000;

/** A validator that was given up on. When it ends, @nestjs/config writes its result into `process.env`. */
let overdue: Promise<void> | undefined;

/** What @nestjs/config makes of one snapshot: the service that it would have built, had the pod used `envFrom`. */
export class Generation {
  readonly factories = new Set<ConfigFactory>();
  /** The variables that may stay in `process.env`. A Secret's is unset, lest a laptop's value show under its name. */
  readonly publicVariables: Variables;

  /** `copied` are the variables that env files have put into `process.env`. It is left as it was found. */
  static async of(roots: readonly ConfigRoot[], snapshot: Snapshot, copied: Iterable<string>): Promise<Generation> {
    if (overdue)
      await inTime(overdue).catch((error: unknown) => {
        throw refusal(error, snapshot);
      });
    const before = { ...process.env };
    const detached = new DetachedConfigService();
    try {
      if (!roots.some(({ isFinished }) => isFinished)) for (const name of copied) assignVariable(name, undefined);
      for (const [name, { property }] of sourceVariables(snapshot)) assignVariable(name, property.value);
      for (const { module, options } of roots) {
        const called = Promise.resolve(module.forRoot({ ...options, cache: false }));
        const cleanUp = (): void => {
          unsetLateWrites(snapshot, before);
          overdue = undefined;
        };
        detached.add(await inTime(called, () => (overdue = called.then(cleanUp, cleanUp))));
      }
      return new Generation(roots, snapshot, detached, changedVariables(before, process.env));
    } catch (error) {
      throw refusal(error, snapshot);
    } finally {
      for (const [name, value] of changedVariables(process.env, before)) assignVariable(name, value);
    }
  }

  private constructor(
    private readonly roots: readonly ConfigRoot[],
    readonly snapshot: Snapshot,
    private readonly detached: DetachedConfigService,
    /** What `process.env` would hold with `envFrom`, where that differs from what it holds. */
    readonly variables: Variables,
  ) {
    const sources = sourceVariables(snapshot);
    const secrets = secretsIn(snapshot);
    const isPublic = (name: string, value = ''): boolean => {
      const entry = sources.get(name);
      if (entry?.source.secret || value.length > MAX_PUBLIC_LENGTH) return false;
      // A validator or `expandVariables` may have built a URL around a password.
      return entry?.property.value === value || maskWithParts(value, secrets) === value;
    };
    this.publicVariables = new Map(
      [...variables].map(([name, value]) => [name, isPublic(name, value) ? value : undefined]),
    );
  }

  add(factory: ConfigFactory, value: unknown): void {
    if (this.factories.has(factory)) return;
    this.factories.add(factory);
    const feature = this.roots[0]?.module.forFeature(factory as never);
    if (feature) this.detached.add(feature, value);
  }

  get(key: unknown): unknown {
    if (typeof key !== 'string' || !(this.variables.has(key) || isLaidVariable(key)))
      return this.detached.service?.get(key);
    // The service looks a variable up in `process.env`, where no Secret may be, and another app's value may. No other
    // code runs in between.
    const real = process.env;
    process.env = { [key]: this.variables.has(key) ? this.variables.get(key) : ownVariable(key) };
    try {
      return this.detached.service?.get(key);
    } finally {
      process.env = real;
    }
  }

  set(key: unknown, value: unknown): void {
    this.detached.service?.set(key, value);
  }
}

/** The app's own error is dropped, since validators quote what they refuse. */
export function refusal(error: unknown, snapshot: Snapshot): NestCloudError {
  const reason = redactWithParts(snapshot, messageOf(error).slice(0, MAX_MESSAGE_LENGTH));
  return new NestCloudError('CONFIG_INVALID', `@nestjs/config refuses the settings: ${reason}`);
}

function secretsIn(snapshot: Snapshot): string[] {
  return [...sourceVariables(snapshot).values()]
    .filter(({ source }) => source.secret)
    .map(({ property }) => property.value);
}

/** The refused values, and whatever was made from a Secret. Anything else that is new may be the app's. */
function unsetLateWrites(snapshot: Snapshot, before: NodeJS.ProcessEnv): void {
  const [sources, secrets] = [sourceVariables(snapshot), secretsIn(snapshot)];
  for (const [name, value] of changedVariables(before, process.env)) {
    if (value === undefined || ownVariable(name) !== value) continue;
    if (sources.has(name) || maskWithParts(value, secrets) !== value) assignVariable(name, undefined);
  }
}

/** A validator may be asynchronous, and the Secrets are in `process.env` until it ends. */
function inTime<T>(work: Promise<T>, onTimeout?: () => unknown): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`its validator took over ${VALIDATION_MS} ms`));
      onTimeout?.();
    }, VALIDATION_MS);
    void work.then(resolve, reject).then(() => clearTimeout(timer));
  });
}
