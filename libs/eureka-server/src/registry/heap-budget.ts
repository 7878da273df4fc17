import { getHeapStatistics } from 'node:v8';
import { type InstanceInfo, vipsOf } from 'nest-cloud-kubernetes/eureka/internal';

/** For the app itself, V8's young generation, and a peer's batch while it is read. */
const RESERVED_BYTES = 150 * 2 ** 20;
const MIN_BYTES = 16 * 2 ** 20;
/** A record with its lease and its places in the lists, and each further entry of metadata or list of a VIP. */
const RECORD_BYTES = 1500;
const ENTRY_BYTES = 100;
const VIP_BYTES = 600;

/** How much of this process's heap the registered instances, and the removed ones in the delta, may take. */
export function heapBudget(): { registry: number; delta: number } {
  const spare = Math.max(getHeapStatistics().heap_size_limit - RESERVED_BYTES, MIN_BYTES);
  return { registry: spare * 0.7, delta: spare * 0.15 };
}

/** About the most heap that a record takes. V8 keeps any text beyond Latin-1 in two bytes a character. */
export function weightOf(info: InstanceInfo): number {
  const vips = vipsOf(info.vipAddress).length + vipsOf(info.secureVipAddress).length;
  let bytes = RECORD_BYTES + Math.max(0, vips - 2) * VIP_BYTES;
  for (const value of Object.values(info)) if (typeof value === 'string') bytes += 2 * value.length;
  for (const metadata of [info.metadata, info.dataCenter.metadata ?? {}])
    for (const [key, text] of Object.entries(metadata)) bytes += ENTRY_BYTES + 2 * (key.length + text.length);
  return bytes;
}
