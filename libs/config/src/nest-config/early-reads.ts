import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { describeEntry, type Snapshot, sourceVariables } from 'nest-cloud-kubernetes/environment/internal';

/** Notes which variables are read from `process.env`, and what they were, from now until `stop`. */
export class EarlyReads {
  readonly seen = new Map<string, string | undefined>();
  readonly #real = process.env;
  readonly #spy: NodeJS.ProcessEnv;
  #isOver = false;

  constructor() {
    let listed: string | symbol | undefined;
    process.env = this.#spy = new Proxy(this.#real, {
      // `{ ...process.env }` asks for each name's descriptor first. It is a copy, and says nothing of what matters.
      getOwnPropertyDescriptor: (real, name) => Reflect.getOwnPropertyDescriptor(real, (listed = name)),
      get: (real, name) => {
        const value = Reflect.get(real, name) as string | undefined;
        if (!this.#isOver && typeof name === 'string' && name !== listed) this.seen.set(name, value);
        listed = undefined;
        return value;
      },
      // Without this the write would go through `defineProperty`, which `process.env` refuses.
      set: (real, name, value) => Reflect.set(real, name, value),
    });
  }

  stop(): void {
    this.#isOver = true;
    if (process.env === this.#spy) process.env = this.#real;
  }

  /** `TypeOrmModule.forRoot({ host: process.env.DB_HOST })` has run before any ConfigMap could be read. */
  refuseWrongOnes(snapshot: Snapshot): void {
    this.stop();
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
