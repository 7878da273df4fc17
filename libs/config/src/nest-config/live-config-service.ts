import { inspect, isDeepStrictEqual } from 'node:util';
import {
  isPlainObject,
  type LayeredEnvironment,
  layVariables,
  type PreparedChange,
  type Snapshot,
} from 'nest-cloud-kubernetes/environment/internal';
import type { ConfigFactory, ConfigServiceLike } from 'nest-cloud-kubernetes/runtime/internal';
import { EarlyReads } from './early-reads.js';
import { type ConfigRoot, Generation, refusal } from './generation.js';
import { inTurn, publish } from './process-variables.js';

const MAX_REMEMBERED = 20_000;
const NO_SUCH_KEY = Symbol('no such key');

/** Answers for the app's `ConfigService`, from the latest `Generation` with the environment's own keys laid over it. */
export class LiveConfigService {
  readonly #roots: readonly ConfigRoot[];
  readonly #environment: LayeredEnvironment;
  readonly #copied: readonly string[];
  /** What each factory gave at boot. */
  readonly #loaded = new Map<ConfigFactory, unknown>();
  /** Those that do not run again. An asynchronous one may ask a vault, with the Secrets in `process.env` all the while. */
  readonly #fixed = new Set<ConfigFactory>();
  readonly #attached = new WeakSet<ConfigServiceLike>();
  readonly #written = new Map<unknown, unknown>();
  readonly #answers = new Map<unknown, { own: unknown; answer: unknown }>();
  readonly #first: Generation;
  #current: Generation;
  /** Built from the same input as `#current`. Where the two differ, a value is random. */
  #twin: Generation | undefined;
  #isClosed = false;

  static async start(
    roots: readonly ConfigRoot[],
    environment: LayeredEnvironment,
    copied: readonly string[],
  ): Promise<LiveConfigService> {
    EarlyReads.stop();
    for (const { earlyReads } of roots) earlyReads.refuseWrongOnes(environment.snapshot);
    return inTurn(async () => {
      layVariables(new Map());
      return new LiveConfigService(
        roots,
        environment,
        copied,
        await Generation.of(roots, environment.snapshot, copied),
      );
    });
  }

  private constructor(
    roots: readonly ConfigRoot[],
    environment: LayeredEnvironment,
    copied: readonly string[],
    first: Generation,
  ) {
    this.#roots = roots;
    this.#environment = environment;
    this.#copied = copied;
    this.#first = this.#current = first;
    this.#publish();
    environment.validateWith((snapshot) => inTurn(() => this.#prepare(snapshot)));
  }

  /** Runs a factory of `load` or `forFeature`, once, with the cluster's values in `process.env`. */
  load(factory: ConfigFactory): Promise<unknown> {
    return inTurn(async () => {
      if (this.#loaded.has(factory)) return this.#loaded.get(factory);
      const generation = this.#current;
      layVariables(generation.variables);
      try {
        const result = factory();
        const value = await result;
        this.#take(factory, value, value !== result);
        return value;
      } catch (error) {
        throw refusal(error, generation.snapshot);
      }
    });
  }

  /** For a factory whose provider a test has overridden. */
  override(factory: ConfigFactory, value: unknown): void {
    this.#take(factory, value, true);
  }

  /** Makes the app's service answer from here. */
  attach<T extends ConfigServiceLike>(service: T): T {
    if (this.#attached.has(service)) return service;
    this.#attached.add(service);
    const ownGet = service.get.bind(service);
    service.get = (key, ...rest) => {
      const answer = this.#answer(key);
      // Which of the other arguments is the default is for the service to say.
      return answer === undefined ? ownGet(NO_SUCH_KEY, ...rest) : answer;
    };
    // `set()` tells of each value here. As the first subscriber, we have it before any other reads it.
    service.changes$.subscribe(({ path, newValue }) => {
      this.#written.set(path, newValue);
      for (const generation of [this.#current, this.#twin]) generation?.set(path, newValue);
      this.#answers.clear();
    });
    return service;
  }

  onApplicationShutdown(): void {
    this.#isClosed = true;
    this.#publish();
  }

  [inspect.custom](): string {
    return 'LiveConfigService';
  }

  #answer(key: unknown): unknown {
    if (this.#written.has(key)) return this.#current.get(key);
    const own = this.#current.get(key);
    const known = this.#answers.get(key);
    if (known && known.own === own) return known.answer;
    const steady = this.#twin ? withoutChance(own, this.#twin.get(key), this.#first.get(key)) : own;
    const laid =
      typeof key === 'string' && this.#isLaidOver(key, own) ? this.#environment.getLike(key, steady) : undefined;
    if (this.#answers.size >= MAX_REMEMBERED) this.#answers.clear();
    this.#answers.set(key, { own, answer: laid ?? steady });
    return laid ?? steady;
  }

  /** Variables reach the service as they always did. Only keys such as `db.host` in a YAML file are laid over it. */
  #isLaidOver(key: string, own: unknown): boolean {
    const { snapshot } = this.#environment;
    const [winner] = snapshot.find(key);
    // A plain key such as `port` is a variable too, and a validator has had its say on it.
    if (winner?.source.isFlat && winner.property.path.length === 1 && own !== undefined && !this.#isLoaded(key))
      return false;
    if (snapshot.hasWrittenUnder(key) && snapshot.hasUnder(key)) return true;
    // Around a finished `forRoot`, `db.password` also finds the variable DB_PASSWORD.
    const isVariable = winner !== undefined && !winner.source.isFlat;
    return own === undefined && isVariable && this.#roots.some(({ isFinished }) => isFinished);
  }

  #isLoaded(key: string): boolean {
    return [...this.#loaded.values()].some((value) => isPlainObject(value) && key in value);
  }

  #take(factory: ConfigFactory, value: unknown, isFixed: boolean): void {
    this.#loaded.set(factory, value);
    if (isFixed) this.#fixed.add(factory);
    this.#catchUp();
  }

  #catchUp(): void {
    for (const [factory, value] of this.#loaded)
      for (const generation of [this.#first, this.#current, this.#twin]) generation?.add(factory, value);
    this.#answers.clear();
  }

  async #prepare(snapshot: Snapshot): Promise<PreparedChange> {
    if (hasSameVariables(snapshot, this.#current.snapshot)) return { swap: () => this.#answers.clear(), notify() {} };
    const [next, twin] = [await this.#generate(snapshot), await this.#generate(snapshot)];
    const swap = (): void => {
      [this.#current, this.#twin] = [next, twin];
      this.#catchUp();
      this.#publish();
      for (const [key, value] of this.#written) for (const generation of [next, twin]) generation.set(key, value);
    };
    return { swap, notify() {} };
  }

  async #generate(snapshot: Snapshot): Promise<Generation> {
    layVariables(new Map());
    const generation = await Generation.of(this.#roots, snapshot, this.#copied);
    layVariables(generation.variables);
    try {
      for (const [factory, value] of this.#loaded)
        generation.add(factory, this.#fixed.has(factory) ? value : factory());
    } catch (error) {
      throw refusal(error, snapshot);
    }
    return generation;
  }

  #publish(): void {
    publish(this, this.#isClosed ? undefined : this.#current.publicVariables);
  }
}

/** `secret: process.env.SECRET ?? randomUUID()` must not change with every edit, so it keeps the value of the boot. */
function withoutChance(value: unknown, twin: unknown, first: unknown): unknown {
  if (isDeepStrictEqual(value, twin)) return isDeepStrictEqual(value, first) ? first : value;
  if (Array.isArray(value) && Array.isArray(twin) && Array.isArray(first) && value.length === twin.length)
    return value.map((item, i) => withoutChance(item, twin[i], first[i]));
  if (!isPlainObject(value) || !isPlainObject(twin) || !isPlainObject(first)) return first ?? value;
  return Object.fromEntries(Object.keys(value).map((key) => [key, withoutChance(value[key], twin[key], first[key])]));
}

function hasSameVariables(one: Snapshot, other: Snapshot): boolean {
  const variablesOf = ({ layers }: Snapshot): unknown =>
    layers
      .filter(({ source }) => source.isFlat)
      .flatMap(({ source }) =>
        source.properties.map(({ variable, path, value }) => [variable ?? path, value, source.secret]),
      );
  return isDeepStrictEqual(variablesOf(one), variablesOf(other));
}
