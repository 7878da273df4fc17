import type { HealthIndicatorFunction } from '@nestjs/terminus';
import {
  type Availability,
  type Contributions,
  type Log,
  NestCloudError,
  quote,
} from 'nest-cloud-kubernetes/core/internal';
import { type Eventually, whenKnown } from 'nest-cloud-kubernetes/management/internal';
import type { HealthSettings } from 'nest-cloud-kubernetes/management/internal';
import { HealthIndicators } from './health-indicators.js';
import { Indicator } from './indicator.js';
import { PROBES } from './probes.js';
import { type Components, type Report, reportOf } from './report.js';

const NAME = /^[a-z\d][\w.-]*$/i;

type Runnable = Pick<Indicator, 'run'>;

/** The indicators, and the groups that they form. */
export class HealthRegistry extends HealthIndicators {
  readonly #indicators = new Map<string, Runnable>();
  readonly #groups = new Map<string, Set<string>>();

  constructor(
    private readonly settings: HealthSettings,
    private readonly availability: Availability,
    private readonly log: Log,
    private readonly redact: (text: string) => string,
  ) {
    super();
    for (const [group, { name, read }] of PROBES) {
      this.#indicators.set(name, { run: () => ({ [name]: read(availability.state) }) });
      this.#join(group, []);
    }
    for (const [group, { include }] of Object.entries(settings.group)) this.#join(group, include);
  }

  get groups(): string[] {
    return [...this.#groups.keys()];
  }

  add(name: string, check: HealthIndicatorFunction, groups: readonly string[] = []): void {
    if (!NAME.test(name)) throw invalid(name, 'needs a name of letters, digits, "-", "_" and ".".');
    if (this.#indicators.has(name)) throw invalid(name, 'exists already. Give one of the two another name.');
    // A terminus attempt is no function: it runs each time that it is awaited.
    const isAttempt = Object.prototype.toString.call(check) === '[object HealthCheckAttempt]';
    if (typeof check !== 'function' && !isAttempt)
      throw invalid(name, 'must be a function, such as () => db.pingCheck("db").');
    const run = typeof check === 'function' ? check : (): unknown => check;
    this.#indicators.set(name, new Indicator(name, run, this.settings.timeout, this.log, this.redact));
    for (const group of groups) this.#join(group, [name]);
  }

  /** Takes in the other modules' indicators, and checks the groups, once all have had their turn to add some. */
  complete(contributed: Contributions['health']): void {
    for (const [name, read] of contributed) {
      if (this.#indicators.has(name)) continue;
      this.add(name, () => {
        const { status, details } = read();
        return { [name]: { ...details, status } };
      });
    }
    if (!this.settings.validateGroupMembership) return;
    for (const [group, members] of this.#groups) {
      const unknown = [...members].find((name) => name !== '*' && !this.#indicators.has(name));
      if (unknown === undefined) continue;
      const known = [...this.#indicators.keys()].join(', ');
      throw new NestCloudError(
        'HEALTH_GROUP_INVALID',
        `The health group ${quote(group)} includes ${quote(unknown)}, which is no indicator. There are: ${known}.`,
      );
    }
  }

  checkAll(): Eventually<Report> {
    return this.#run([...this.#indicators.values()].map((indicator) => indicator.run()));
  }

  checkIndicator(name: string): Eventually<Report> | undefined {
    const indicator = this.#indicators.get(name);
    return indicator && this.#run([indicator.run()]);
  }

  checkGroup(group: string): Eventually<Report> | undefined {
    const members = this.#groups.get(group);
    if (!members) return undefined;
    const probe = PROBES.get(group);
    const state = probe?.read(this.availability.state);
    const results: Eventually<Components>[] = probe && state ? [{ [probe.name]: state }] : [];
    // The answer is settled, and the providers that the checks use may not have started yet.
    if (state?.status === 'down') return this.#run(results);

    const excluded = this.settings.group[group]?.exclude;
    for (const name of members.has('*') ? this.#indicators.keys() : members) {
      const indicator = this.#indicators.get(name);
      if (indicator && !excluded?.includes(name)) results.push(indicator.run());
    }
    return this.#run(results);
  }

  #run(results: Eventually<Components>[]): Eventually<Report> {
    const isPending = results.some((result) => result instanceof Promise);
    const all = isPending ? Promise.all(results.map((result) => Promise.resolve(result))) : (results as Components[]);
    return whenKnown(all, (known) => reportOf(known, this.availability.state.phase === 'draining'));
  }

  #join(group: string, members: readonly string[]): void {
    if (!NAME.test(group)) {
      throw new NestCloudError(
        'HEALTH_GROUP_INVALID',
        `The health group ${quote(group)} needs a name of letters, digits, "-", "_" and ".".`,
      );
    }
    this.#groups.set(group, new Set([...(this.#groups.get(group) ?? []), ...members]));
  }
}

function invalid(name: string, problem: string): NestCloudError {
  return new NestCloudError('HEALTH_INDICATOR_INVALID', `The health indicator ${quote(name)} ${problem}`);
}
