import type { Endpoint } from '../balancing/endpoint.js';
import { byLatency } from './latency.js';
import type { Picker } from './strategy.js';

/**
 * Rendezvous hashing: every caller sends a key to the same instance, and a change moves only the keys of the instance
 * that came or went. Unlike a ring, it has nothing large to rebuild at each step of a rollout.
 */
export function consistentHash(endpoints: readonly Endpoint[], header: string | undefined): Picker<Endpoint> {
  const seeds = Int32Array.from(endpoints, ({ instance }) => hash(instance.instanceId));
  const withoutKey = byLatency(endpoints);
  return (call) => {
    const key = header === undefined ? call.key : call.header(header);
    return key === undefined ? withoutKey(call) : endpoints[highestScore(seeds, hash(key))]!;
  };
}

function highestScore(seeds: Int32Array, keyHash: number): number {
  let winner = 0;
  let highest = -Infinity;
  for (let i = 0; i < seeds.length; i++) {
    const score = scramble(seeds[i]! ^ keyHash);
    if (score > highest) {
      highest = score;
      winner = i;
    }
  }
  return winner;
}

/** FNV-1a. */
function hash(text: string): number {
  let sum = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 0x01000193);
  return scramble(sum);
}

/** MurmurHash3's last step, after which each bit depends on all. */
function scramble(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}
