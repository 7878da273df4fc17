import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { describeEntry, type Snapshot, sourceVariables } from 'nest-cloud-kubernetes/environment/internal';

// One spy for the process: of several around each other, none could be taken off but the outermost.
let watch: { real: NodeJS.ProcessEnv; spy: NodeJS.ProcessEnv; records: Set<EarlyReads> } | undefined;
let isPaused = false;

/** Notes which variables are read from `process.env`, and what they were, from now until `stop`. */
export class EarlyReads {
  readonly seen = new Map<string, string | undefined>();

  constructor() {
    if (watch?.spy !== process.env) {
      const [real, records] = [process.env, new Set<EarlyReads>()];
      watch = { real, records, spy: (process.env = spyOn(real, records)) };
    }
    watch.records.add(this);
  }

  /** Ends them all, since from now on `process.env` holds the cluster's values. */
  static stop(): void {
    watch?.records.clear();
    if (process.env === watch?.spy) process.env = watch.real;
    watch = undefined;
  }

  /** For our own reads, and those of a `forRoot` that will be called again. */
  static unnoted<T>(work: () => T): T {
    isPaused = true;
    try {
      return work();
    } finally {
      isPaused = false;
    }
  }

  /** `TypeOrmModule.forRoot({ host: process.env.DB_HOST })` has run before any ConfigMap could be read. */
  refuseWrongOnes(snapshot: Snapshot): void {
    const wrong = [...sourceVariables(snapshot)]
      .filter(([name, { property }]) => this.seen.has(name) && this.seen.get(name) !== property.value)
      .map(([, entry]) => `\n  - ${describeEntry(entry)}`);
    if (wrong.length === 0) return;
    throw new NestCloudError(
      'CONFIG_INVALID',
      `The app or a library has read these from process.env before the cluster's values were there:${wrong.join('')}\n` +
        "Read each from ConfigService, as in a forRootAsync, or else set it in the pod's env.",
    );
  }
}

function spyOn(variables: NodeJS.ProcessEnv, records: ReadonlySet<EarlyReads>): NodeJS.ProcessEnv {
  let listed: string | symbol | undefined;
  return new Proxy(variables, {
    // `{ ...process.env }` asks for each name's descriptor first. It is a copy, and says nothing of what matters.
    getOwnPropertyDescriptor: (real, name) => Reflect.getOwnPropertyDescriptor(real, (listed = name)),
    get: (real, name) => {
      const value = Reflect.get(real, name) as string | undefined;
      if (!isPaused && typeof name === 'string' && name !== listed)
        for (const { seen } of records) seen.set(name, value);
      listed = undefined;
      return value;
    },
    // Without this the write would go through `defineProperty`, which `process.env` refuses.
    set: (real, name, value) => Reflect.set(real, name, value),
  });
}
