import { type InstanceStatus, STATUSES } from './instance-info.js';

/** The number of instances in each status, which is all that Eureka's hash of a registry holds. */
export class StatusCounts {
  readonly #counts: Map<InstanceStatus, number>;

  constructor(from?: StatusCounts) {
    this.#counts = new Map(from ? from.#counts : []);
  }

  /** `apps__hashcode`, such as `DOWN_1_UP_10_`. */
  get hashCode(): string {
    const present = STATUSES.filter((status) => this.of(status) > 0);
    return present.map((status) => `${status}_${this.of(status)}_`).join('');
  }

  of(status: InstanceStatus): number {
    return this.#counts.get(status) ?? 0;
  }

  /** Notes that an instance changed its status, came (no `before`) or went (no `after`). */
  move(before: InstanceStatus | undefined, after: InstanceStatus | undefined): void {
    if (before) this.#counts.set(before, this.of(before) - 1);
    if (after) this.#counts.set(after, this.of(after) + 1);
  }
}
