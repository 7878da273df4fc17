/** Decides whether this process leads. */
export interface Election {
  /** The current term's fencing number. It consults the clock, so it is right even when timers are late. */
  readonly fence: number | undefined;
  readonly leaderId: string | undefined;
  /** How many calls to the API server have failed. */
  readonly failures: number;
  /** `onChange` is called whenever `fence` or `leaderId` may have changed. */
  start(onChange: () => void): void;
  /** Seeks no new term, but keeps renewing the current one. */
  withdraw(): void;
  /** Never rejects. */
  stop(options: { release: boolean }): Promise<void>;
}

/** An election without a cluster, which `winner` wins at the start, or else nobody. */
export class FixedElection implements Election {
  readonly failures = 0;
  fence: number | undefined;
  leaderId: string | undefined;

  constructor(private readonly winner?: string) {}

  start(onChange: () => void): void {
    this.leaderId = this.winner;
    this.fence = this.winner === undefined ? undefined : 1;
    onChange();
  }

  withdraw(): void {}

  async stop(): Promise<void> {
    this.fence = this.leaderId = undefined;
  }
}
