import { hostAndPort } from 'nest-cloud-kubernetes/core/internal';
import { type InstanceInfo, type InstanceStatus, STATUSES } from 'nest-cloud-kubernetes/eureka/internal';
import type { EurekaNode } from '../eureka-node.js';
import type { PeerState } from '../peers/peer.js';
import type { Change } from '../registry/catalog.js';
import type { InstanceList } from '../registry/instance-list.js';
import type { Registry } from '../registry/registry.js';

// An open page must cost the same however large the registry is.
const MAX_APPLICATIONS = 200;
const MAX_INSTANCES = 1000;

export interface InstanceView {
  readonly id: string;
  readonly address: string;
  readonly status: InstanceStatus;
  readonly isOverridden: boolean;
  readonly zone?: string;
  /** A bridged instance has none. */
  readonly lease?: { readonly ageMs: number; readonly leftMs: number; readonly isOverdue: boolean };
}

export interface ApplicationView {
  readonly name: string;
  readonly size: number;
  readonly counts: readonly (readonly [InstanceStatus, number])[];
  readonly instances: readonly InstanceView[];
}

export interface PeerView {
  readonly url: string;
  readonly state: PeerState;
  readonly failure?: string;
  readonly waiting: number;
  readonly lastContact?: number;
}

export interface DashboardData {
  readonly now: number;
  readonly startedAt: number;
  readonly isFilling: boolean;
  readonly isOpen: boolean;
  readonly bridgeFailure?: string;
  readonly totals: Readonly<Record<'applications' | 'instances' | 'leases' | 'overdue' | 'heartbeats', number>>;
  readonly preservation: { readonly isEnabled: boolean; readonly isActive: boolean; readonly toleratedLoss: number };
  readonly applications: readonly ApplicationView[];
  readonly peers: readonly PeerView[];
  /** Newest first. */
  readonly changes: readonly Change[];
}

export function dashboardData(node: EurekaNode): DashboardData {
  const { registry, evictor } = node;
  const { byApp, all, recent } = registry.catalog;
  const shown = [...byApp].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, MAX_APPLICATIONS);
  const share = shareOf(shown.map(([, list]) => list.size));
  return {
    now: Date.now(),
    startedAt: node.startedAt,
    isFilling: !node.warmUp.isOver,
    isOpen: node.access().isOpen,
    bridgeFailure: node.bridge?.failure,
    totals: {
      applications: byApp.size,
      instances: all.size,
      leases: registry.leases.size,
      overdue: evictor.overdue,
      heartbeats: node.commands.heartbeats,
    },
    preservation: {
      isEnabled: node.settings.enableSelfPreservation,
      isActive: evictor.isPreserving,
      toleratedLoss: evictor.toleratedLoss,
    },
    applications: shown.map(([name, list]) => applicationView(name, list, share, registry)),
    peers: node.peers.others.map(({ address, state, failure, queue, lastContact }) => ({
      url: address.url,
      state,
      failure,
      waiting: queue.size,
      lastContact,
    })),
    changes: recent.toReversed(),
  };
}

/** The most instances to show of each application. What small ones do not use goes to the larger. */
function shareOf(sizes: readonly number[]): number {
  let room = MAX_INSTANCES;
  for (const [i, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(room / (sizes.length - i));
    if (size > share) return share;
    room -= size;
  }
  return MAX_INSTANCES;
}

function applicationView(name: string, list: InstanceList, most: number, registry: Registry): ApplicationView {
  return {
    name,
    size: list.size,
    counts: STATUSES.map((status) => [status, list.counts.of(status)] as const).filter(([, count]) => count > 0),
    instances: list.first(most).map((info) => instanceView(info, registry)),
  };
}

function instanceView(info: InstanceInfo, registry: Registry): InstanceView {
  const lease = registry.leaseOf(info.app, info.id);
  const now = performance.now();
  return {
    id: info.id,
    address: hostAndPort(info.ipAddr, info.securePortEnabled ? info.securePort : info.port),
    status: info.status,
    isOverridden: info.overriddenStatus !== 'UNKNOWN',
    zone: info.metadata.zone?.slice(0, 100),
    lease: lease && { ageMs: now - lease.renewedAt, leftMs: lease.expiresAt - now, isOverdue: lease.overdueAt <= now },
  };
}
