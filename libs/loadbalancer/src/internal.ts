// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';

// For any protocol: `new BalancedCall(await balancer.knownService(target))` chooses an endpoint and counts it in flight
// until `settle`; `retry` moves it to another, and `endpoint.onLeave` says when to close a connection.
export { BalancedCall } from './balancing/balanced-call.js';
export type { BalancedService } from './balancing/balanced-service.js';
export { Balancer, type Target, targetOf } from './balancing/balancer.js';
export type { Endpoint } from './balancing/endpoint.js';
export type { Outcome } from './balancing/outcome.js';
export type { CallTrace } from './errors.js';

export { HttpCalls, type Receiver } from './calls/contract.js';
export { fixedTarget, type HttpTarget, serviceTarget } from './calls/http-target.js';
