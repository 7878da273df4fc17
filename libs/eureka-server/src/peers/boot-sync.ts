import { messageOf, pause, TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { describeRefusal, type InstanceInfo, keyOf, readApplications } from 'nest-cloud-kubernetes/eureka/internal';
import { isBridged } from '../bridge/bridged-record.js';
import { REPLICATION_HEADER } from '../http/exchange.js';
import type { Peer, PeerContext } from './peer.js';

// A peer that drops packets must not keep the others from being asked.
const MAX_PROBE_WAIT_MS = 1000;

/** Fills a new node from the first peer that has a registry to give. It gives up rather than stay closed. */
export async function syncAtBoot(peers: readonly Peer[], context: PeerContext, signal: AbortSignal): Promise<void> {
  const { registrySyncRetries, registrySyncRetryWaitMs } = context.settings;
  for (let attempt = 1; attempt <= registrySyncRetries && !signal.aborted; attempt++) {
    if (attempt > 1) await pause(registrySyncRetryWaitMs, signal);
    await Promise.race([Promise.all(peers.map((peer) => peer.probe(signal))), pause(MAX_PROBE_WAIT_MS, signal)]);
    if (peers.every(({ state }) => state === 'self')) return;
    for (const peer of peers) if (peer.state === 'up' && (await copyFrom(peer, context))) return;
  }
  if (!signal.aborted) context.log.warn('No peer had a registry to copy, so this node starts with what it has.');
}

async function copyFrom({ address }: Peer, context: PeerContext): Promise<boolean> {
  const { http, log } = context;
  try {
    const answer = await http.send(address, {
      method: 'GET',
      path: 'apps/',
      headers: { [REPLICATION_HEADER]: 'true' },
    });
    // It is starting too.
    if (answer.status === 403) return false;
    if (answer.status !== 200) throw new Error(describeRefusal(answer));
    const { instances } = await readApplications(answer.body);
    // Only our own nodes have this. Without it, a dead instance would get a new lease from each node that starts.
    const silences = await http.send(address, { method: 'GET', path: 'peerreplication/silences' });
    const silentMs = (silences.status === 200 ? JSON.parse(silences.body.toString()) : {}) as Record<string, unknown>;
    log.log(`Copied ${await adopt(instances, silentMs, context)} instances from ${address.url}`);
    return true;
  } catch (error) {
    log.warn(`Cannot copy the registry of ${address.url}: ${messageOf(error)}`);
    return false;
  }
}

async function adopt(
  instances: readonly InstanceInfo[],
  silentMs: Record<string, unknown>,
  { registry, settings, log }: PeerContext,
): Promise<number> {
  const newsSince = Date.now() - settings.retentionTimeInMSInDeltaQueue;
  const slice = new TimeSlice();
  let count = 0;
  for (const info of instances) {
    if (slice.isSpent) await slice.next();
    // Each node bridges for itself.
    if (isBridged(info)) continue;
    try {
      const silence = registry.leaseOf(info.app, info.id) ? undefined : silentMs[keyOf(info.app, info.id)];
      registry.adopt(info, info.lastUpdatedTimestamp > newsSince && silence === undefined);
      const lease = registry.leaseOf(info.app, info.id);
      if (lease && typeof silence === 'number') lease.renewedAt -= silence;
      count++;
    } catch (error) {
      log.warn(`An instance of a peer's registry was refused: ${messageOf(error)}`);
    }
  }
  return count;
}
