import { type Observable, Subject } from 'rxjs';

export type LifePhase = 'starting' | 'running' | 'draining';

export interface AvailabilityState {
  readonly phase: LifePhase;
  /** What the liveness probe says. */
  readonly live: boolean;
  /** What the readiness probe says of the app itself: it is running and does not refuse traffic. */
  readonly ready: boolean;
  /** What the app gave to `markBroken` or `refuseTraffic`. */
  readonly reason: string | undefined;
}

/** What the app says of itself. The probes and the Eureka registration follow it. */
export class Availability {
  /** Each later state. */
  readonly changes: Observable<AvailabilityState>;
  readonly #changes = new Subject<AvailabilityState>();
  #phase: LifePhase = 'starting';
  #refusal: string | undefined;
  #breakage: string | undefined;

  /** `guard` keeps a subscriber's error from ending the process. */
  constructor(guard: (changes: Observable<AvailabilityState>) => Observable<AvailabilityState>) {
    this.changes = guard(this.#changes);
  }

  get state(): AvailabilityState {
    return {
      phase: this.#phase,
      live: this.#breakage === undefined,
      ready: this.#phase === 'running' && this.#refusal === undefined,
      reason: this.#breakage ?? this.#refusal,
    };
  }

  /** Fails readiness until `acceptTraffic()`, so that callers go elsewhere. */
  refuseTraffic(reason = 'The app refuses traffic'): void {
    this.#refusal = reason;
    this.#changes.next(this.state);
  }

  acceptTraffic(): void {
    this.#refusal = undefined;
    this.#changes.next(this.state);
  }

  /** Fails liveness until `markCorrect()`, so that Kubernetes restarts the container. */
  markBroken(reason = 'The app declared itself broken'): void {
    this.#breakage = reason;
    this.#changes.next(this.state);
  }

  markCorrect(): void {
    this.#breakage = undefined;
    this.#changes.next(this.state);
  }

  /** Called by the package as the app starts and stops. Nothing follows `draining`. */
  enter(phase: 'running' | 'draining'): void {
    if (this.#phase === 'draining' || this.#phase === phase) return;
    this.#phase = phase;
    this.#changes.next(this.state);
  }
}
