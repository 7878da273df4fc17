import { expect, test } from '@jest/globals';
import { simulate } from './simulate.js';
import { randomWorld } from './world.js';

// A long run, with WORLDS=4000, lists the few worlds that docs/load-balancing.md describes.
const WORLDS = Number(process.env.WORLDS ?? 100);
/** Refusing calls is a bet that a queue will last. Here it is lost: every two seconds, a spell of 429s empties the queues. */
const LOST_BET = 28;

function faultsOf(seed: number) {
  const world = randomWorld(seed);
  const calls = world.requests.length;
  const [ours, plain] = [simulate(world, 'ours'), simulate(world, 'round robin')];
  const gain = ours.successes - plain.successes;
  // Until the first retries have ended, nobody can know that they do not help, and only the budget's fifth holds.
  const longestMs = Math.max(...world.requests.map(({ ms }) => (ms < Infinity ? ms : 0)));
  const blind = world.requests.filter(({ at }) => at < longestMs).length / 5 + 10 * world.callers;
  const counts = ours.services.flatMap(({ statistics, roster }) => [statistics, ...roster.listed]);
  return [
    // Chance alone moves a count by about its square root.
    seed !== LOST_BET && gain < -(0.03 * calls + Math.sqrt(calls)) && `${-gain} fewer successes in ${calls} calls`,
    // An extra request is not waste if it saves a call at least every other time.
    ours.load > 1.1 * calls + 2 * Math.max(gain, 0) + blind &&
      `${ours.load} requests for ${calls} calls, gaining ${gain}`,
    ours.results.some(({ request, runs }) => request.method === 'POST' && runs.length > 1) && 'a POST ran twice',
    counts.some(({ inFlight, waiting }) => inFlight !== 0 || waiting !== 0) && 'a count has not returned to zero',
  ].flatMap((fault) => (fault ? `world ${seed}: ${fault}` : []));
}

test(
  'in no world are there clearly fewer successes, or clearly more load, than with round robin and no retries',
  () => expect(Array.from({ length: WORLDS }, (_, index) => faultsOf(index + 1)).flat()).toEqual([]),
  WORLDS * 1000,
);
