import { setTimeout as delay } from 'node:timers/promises';
import type { Member } from './fleet.js';
import { startSeedPeer } from './seed-peer.js';
import { type ServerProcess, startRegistry } from './server-process.js';

/** A registry that has copied the fleet from a peer. */
export async function startFilledRegistry(fleet: readonly Member[]): Promise<ServerProcess> {
  const peer = await startSeedPeer(fleet);
  const registry = await startRegistry(`--eureka.client.service-url.defaultZone=${peer.url}`);
  while ((await registry.json<{ isFilling: boolean }>('/eureka-dashboard.json')).isFilling) await delay(200);
  return { ...registry, stop: () => registry.stop().finally(() => peer.close()) };
}
