import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { Endpoint } from '../balancing/endpoint.js';
import type { Policy } from '../settings.js';
import { consistentHash } from './consistent-hash.js';
import { byLatency } from './latency.js';
import { atRandom, leastInFlight, roundRobin } from './simple.js';
import type { Candidate, CustomStrategy, Picker } from './strategy.js';
import { weighted } from './weighted.js';

export function pickerFor(endpoints: readonly Endpoint[], policy: Policy): Picker<Endpoint> {
  switch (policy.strategy) {
    case 'latency':
      return byLatency(endpoints);
    case 'round-robin':
      return roundRobin(endpoints);
    case 'random':
      return atRandom(endpoints);
    case 'weighted':
      return weighted(endpoints, policy.weightKey);
    case 'least-in-flight':
      return leastInFlight(endpoints);
    case 'consistent-hash':
      return consistentHash(endpoints, policy.hashHeader);
    default:
      return custom(endpoints, policy.strategy);
  }
}

function custom(endpoints: readonly Endpoint[], strategy: CustomStrategy): Picker<Endpoint> {
  const offered = new Set<Candidate | undefined>(endpoints);
  const candidates = [...endpoints];
  return (call) => {
    let choice: Candidate | undefined;
    try {
      choice = strategy(candidates, call);
    } catch (cause) {
      throw new NestCloudError('STRATEGY_FAILED', `The balancing strategy threw: ${messageOf(cause)}`, { cause });
    }
    if (offered.has(choice)) return choice as Endpoint;
    throw new NestCloudError('STRATEGY_FAILED', 'The balancing strategy must return one of its candidates.');
  };
}
