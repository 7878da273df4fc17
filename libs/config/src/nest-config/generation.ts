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

/** What @nestjs/config makes of one snapshot: the service that it would have built, had the pod used `envFrom`. */
export class Generation {
  readonly factories = new Set<ConfigFactory>();
  /** The variables that may stay in `process.env`. A Secret's is unset, lest a laptop's value show under its name. */
  readonly publicVariables: Variables;

  /** `copied` are the variables that env files have put into `process.env`. It is left as it was found. */
  static async of(roots: readonly ConfigRoot[], snapshot: Snapshot, copied: Iterable<string>): Promise<Generation> {
    const before = { ...process.env };
    const detached = new DetachedConfigService();
    try {
      if (!roots.some(({ isFinished }) => isFinished)) for (const name of copied) assignVariable(name, undefined);
      for (const [name, { property }] of sourceVariables(snapshot)) assignVariable(name, property.value);
      for (const { module, options } of roots)
        detached.add(await inTime(module.forRoot({ ...options, cache: false }), () => unsetSecrets(snapshot)));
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
    const secrets = [...sources.values()].filter(({ source }) => source.secret).map(({ property }) => property.value);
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

function unsetSecrets(snapshot: Snapshot): void {
  for (const [name, { source }] of sourceVariables(snapshot)) if (source.secret) assignVariable(name, undefined);
}

/** A validator may be asynchronous, and the Secrets are in `process.env` until it ends. One that ends late puts them back. */
function inTime<T>(work: T | Promise<T>, onLateEnd: () => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const ended = Promise.resolve(work).then(resolve, reject);
    const timer = setTimeout(() => {
      reject(new Error(`its validator took over ${VALIDATION_MS} ms`));
      void ended.then(onLateEnd);
    }, VALIDATION_MS);
    void ended.then(() => clearTimeout(timer));
  });
}
