import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createInstance } from 'nest-cloud-kubernetes/core';
import { Endpoint } from '../balancing/endpoint.js';
import { HashRing } from './hash-ring.js';
import { leastInFlight } from './simple.js';
import { weighted } from './weighted.js';

const CALL = { key: undefined, header: () => undefined };
const SEEDED = { seed: 7, numRuns: 60 };

const realRandom = Math.random;
// Not a spy, which would record each of the many draws.
beforeEach(() => {
  let state = 7;
  Math.random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
});
afterEach(() => void (Math.random = realRandom));

const range = (length: number) => Array.from({ length }, (_, i) => i);
const endpointOf = (metadata = {}) =>
  new Endpoint(createInstance({ serviceId: 'shop', host: '127.0.0.1', port: 1, metadata }));

describe('weighted', () => {
  const weights = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 40, size: 'max' });
  const poolOf = (given: number[]) => given.map((weight) => endpointOf({ weight: String(weight) }));

  test('gives each pod exactly its weight in every cycle', () => {
    const property = fc.property(weights, (given) => {
      const pool = poolOf(given);
      const pick = weighted(pool, 'weight');
      for (const cycle of [1, 2, 3]) {
        for (const _ of range(given.reduce((a, b) => a + b))) pick(CALL).attempts++;
        expect(pool.map(({ attempts }) => attempts)).toEqual(given.map((weight) => weight * cycle));
      }
    });
    fc.assert(property, SEEDED);
  });

  test('spreads the turns of heavy pods, and takes fractions', () => {
    const pool = poolOf([500, 500, 0.5]);
    const pick = weighted(pool, 'weight');
    const turns = range(2001).map(() => pool.indexOf(pick(CALL)));
    expect(turns.filter((turn, i) => turn === turns[i - 1])).toEqual([]);
    expect(turns.filter((turn) => turn === 2)).toHaveLength(1);
  });
});

describe('least in flight', () => {
  test('finds the very least among up to ten pods', () => {
    const property = fc.property(fc.array(fc.nat(5), { minLength: 1, maxLength: 10 }), (loads) => {
      const pool = loads.map((inFlight) => Object.assign(endpointOf(), { inFlight }));
      expect(leastInFlight(pool)(CALL).inFlight).toBe(Math.min(...loads));
    });
    fc.assert(property, { ...SEEDED, numRuns: 300 });
  });

  test('keeps thousands of pods level while it looks at few', () => {
    const pool = range(3000).map(() => endpointOf());
    const seen = new Set<string | symbol>();
    const pick = leastInFlight(new Proxy(pool, { get: (list, key) => seen.add(key) && Reflect.get(list, key) }));
    for (const _ of range(15_000)) pick(CALL).inFlight++;
    expect(Math.max(...pool.map(({ inFlight }) => inFlight))).toBeLessThanOrEqual(6);
    seen.clear();
    pick(CALL);
    expect(seen.size).toBeLessThan(15);
  });
});

describe('the hash ring', () => {
  const ownersOf = (names: string[], keys: number) => {
    const ring = new HashRing(names);
    return range(keys).map((key) => names[ring.ownerOf(`/items/${key}`)]!);
  };
  const names = fc.uniqueArray(fc.string(), { minLength: 2, maxLength: 40, size: 'max' });

  test('moves only the keys of a name that comes or goes, in whatever order the names are', () => {
    const property = fc.property(names, ([changed, ...kept]) => {
      const withIt = ownersOf([changed!, ...kept], 200);
      const without = ownersOf(kept.toReversed(), 200);
      expect(withIt.filter((owner, key) => owner !== changed && owner !== without[key])).toEqual([]);
      expect(without.every((owner) => kept.includes(owner))).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  test('settles a tie the same way in any order', () => {
    // These two have the same FNV-1a hash.
    expect(ownersOf(['costarring', 'liquid'], 20)).toEqual(ownersOf(['liquid', 'costarring'], 20));
  });

  test.each([2, 3, 20])('is even among %i names', (count) => {
    const property = fc.property(fc.nat(), (deployment) => {
      const pods = range(count).map((pod) => `shop-${deployment}-${pod}`);
      const loads = new Map(pods.map((pod) => [pod, 0]));
      for (const owner of ownersOf(pods, count * 1000)) loads.set(owner, loads.get(owner)! + 1);
      expect(Math.max(...loads.values())).toBeLessThan(1200);
      expect(Math.min(...loads.values())).toBeGreaterThan(700);
    });
    fc.assert(property, { ...SEEDED, numRuns: 3 });
  });
});
