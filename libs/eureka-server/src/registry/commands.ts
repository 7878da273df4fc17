import type { InstanceInfo, InstanceStatus } from 'nest-cloud-kubernetes/eureka/internal';
import type { Lease } from './lease.js';
import type { Registry } from './registry.js';

export const ACTIONS = ['Register', 'Heartbeat', 'Cancel', 'StatusUpdate', 'DeleteStatusOverride'] as const;

/** A write, from a client's request or from an item of a peer's batch. */
export interface Command {
  readonly action: (typeof ACTIONS)[number];
  readonly app: string;
  readonly id: string;
  readonly instance?: InstanceInfo;
  readonly status?: InstanceStatus;
  readonly overriddenStatus?: InstanceStatus;
  readonly lastDirtyTimestamp?: number;
}

export interface Outcome {
  readonly status: 200 | 404 | 409;
  /** With 409, the newer record that this node holds. */
  readonly newer?: InstanceInfo;
}

const DONE: Outcome = { status: 200 };
const REGISTER_AGAIN: Outcome = { status: 404 };

/** Carries out writes, and hands those of clients on to the peers. A peer's own writes go no further. */
export class Commands {
  heartbeats = 0;

  constructor(
    private readonly registry: Registry,
    private readonly comparesTimestamps: boolean,
    private readonly replicate: (command: Command) => void,
  ) {}

  execute(command: Command, fromPeer: boolean): Outcome {
    if (command.action === 'Cancel') return this.#cancel(command, fromPeer);
    if (command.instance && fromPeer) this.registry.adopt(command.instance);
    else if (command.instance) this.registry.register(command.instance);
    const lease = this.registry.leaseOf(command.app, command.id);
    if (!lease) return REGISTER_AGAIN;
    const outcome = this.#apply(command, lease, fromPeer);
    if (!fromPeer && outcome === DONE) this.replicate(command);
    return outcome;
  }

  /** It counts even without a lease, since it may have overtaken the registration on its way from a peer. */
  #cancel(command: Command, fromPeer: boolean): Outcome {
    const { app, id } = command;
    const held = this.registry.leaseOf(app, id)?.info;
    const stated = fromPeer ? command.lastDirtyTimestamp : undefined;
    const lastDirtyTimestamp = stated ?? held?.lastDirtyTimestamp ?? Date.now();
    this.registry.cancel(app, id, lastDirtyTimestamp);
    if (!fromPeer) this.replicate({ ...command, lastDirtyTimestamp });
    return held ? DONE : REGISTER_AGAIN;
  }

  #apply(command: Command, lease: Lease, fromPeer: boolean): Outcome {
    const { action, status = 'UNKNOWN', lastDirtyTimestamp } = command;
    const { info } = lease;
    if (action === 'Heartbeat') return this.#renew(command, lease, fromPeer);
    lease.renewedAt = performance.now();
    if (action === 'StatusUpdate' && status !== info.status)
      this.registry.setStatus(lease, status, status, lastDirtyTimestamp);
    if (action === 'DeleteStatusOverride' && info.overriddenStatus !== 'UNKNOWN')
      this.registry.setStatus(lease, status, 'UNKNOWN', lastDirtyTimestamp);
    return DONE;
  }

  #renew(command: Command, lease: Lease, fromPeer: boolean): Outcome {
    const { info } = lease;
    if (info.status === 'UNKNOWN') return REGISTER_AGAIN;
    lease.renewedAt = performance.now();
    this.heartbeats++;
    const theirs = this.comparesTimestamps ? command.lastDirtyTimestamp : undefined;
    if (theirs === undefined) return DONE;
    if (theirs > info.lastDirtyTimestamp) return REGISTER_AGAIN;
    if (!fromPeer) return DONE;
    if (theirs < info.lastDirtyTimestamp) return { status: 409, newer: lease.current };
    this.#settleOverride(command, lease);
    return DONE;
  }

  /**
   * Overrides move no timestamp, so two nodes can differ in one for good. The node that gets the instance's
   * heartbeats wins, but only at the second, since the first may have crossed the change on its way.
   */
  #settleOverride({ status, overriddenStatus = 'UNKNOWN' }: Command, lease: Lease): void {
    lease.disputes = overriddenStatus === lease.info.overriddenStatus ? 0 : lease.disputes + 1;
    if (lease.disputes < 2 || !status) return;
    lease.disputes = 0;
    this.registry.setStatus(lease, status, overriddenStatus);
  }
}
