import { type HealthReport, labelledMetric, type Metric, plainMetric } from 'nest-cloud-kubernetes/core/internal';
import { type Fields, STATUSES } from 'nest-cloud-kubernetes/eureka/internal';
import type { EurekaNode } from './eureka-node.js';
import type { Peer } from './peers/peer.js';

const PREFIX = 'nest_cloud_eureka_server_';

export function serverHealth({ warmUp, registry, evictor, peers }: EurekaNode): HealthReport {
  return {
    status: warmUp.isOver ? 'up' : 'down',
    details: {
      instances: registry.catalog.all.size,
      selfPreservation: evictor.isPreserving,
      peers: Object.fromEntries(peers.others.map(({ address, state }) => [address.url, state])),
    },
  };
}

/** The answer to `GET status`, under the names that Eureka's own uses. */
export function statusFields({ registry, evictor, peers, startedAt }: EurekaNode): Fields {
  const urls = (list: readonly Peer[]): string => list.map(({ address }) => address.url).join(', ');
  return {
    generalStats: {
      'server-uptime': `${Math.round((Date.now() - startedAt) / 1000)} s`,
      instances: String(registry.catalog.all.size),
      'self-preservation': String(evictor.isPreserving),
    },
    applicationStats: {
      'registered-replicas': urls(peers.others),
      'available-replicas': urls(peers.others.filter(({ state }) => state === 'up')),
      'unavailable-replicas': urls(peers.others.filter(({ state }) => state !== 'up')),
    },
  };
}

export function serverMetrics({ registry, evictor, commands, documents, peers }: EurekaNode): Metric[] {
  const byStatus = Object.fromEntries(STATUSES.map((status) => [status, registry.catalog.all.counts.of(status)]));
  const byPeer = (read: (peer: Peer) => number): Record<string, number> =>
    Object.fromEntries(peers.others.map((peer) => [peer.address.url, read(peer)]));
  const up = byPeer(({ state }) => Number(state === 'up'));
  const waiting = byPeer(({ queue }) => queue.size);
  const dropped = byPeer(({ queue }) => queue.dropped);
  return [
    labelledMetric('gauge', `${PREFIX}instances`, 'Listed instances, bridged ones too.', 'status', byStatus),
    plainMetric('gauge', `${PREFIX}overdue_leases`, 'Leases that have missed a heartbeat.', evictor.overdue),
    plainMetric('gauge', `${PREFIX}self_preservation`, 'Whether eviction waits.', Number(evictor.isPreserving)),
    plainMetric('counter', `${PREFIX}heartbeats_total`, "Renewals, peers' too.", commands.heartbeats),
    plainMetric('counter', `${PREFIX}evictions_total`, 'Leases that expired.', evictor.evictions),
    plainMetric('counter', `${PREFIX}pages_encoded_total`, 'Parts of lists that were encoded.', documents.pagesEncoded),
    labelledMetric('gauge', `${PREFIX}peer_up`, 'Whether the peer answers.', 'peer', up),
    labelledMetric('gauge', `${PREFIX}peer_queue`, 'Writes that wait for the peer.', 'peer', waiting),
    labelledMetric('counter', `${PREFIX}peer_dropped_total`, 'Writes that the peer never got.', 'peer', dropped),
  ];
}
