// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';

// For any protocol: a `BalancedCall` decides, and its `Sender` does the I/O. `endpoint.onLeave` says when to close a connection.
export type { Attempt } from './balancing/attempt.js';
export { BalancedCall, type CallRequest, type Sender } from './balancing/balanced-call.js';
export { isCallersShortage, noteOf } from './calls/failures.js';
export type { BalancedService } from './balancing/balanced-service.js';
export { Balancer, type Target, targetOf } from './balancing/balancer.js';
export { bucketOf, LATENCY_BOUNDS_MS } from './balancing/call-statistics.js';
export type { Endpoint } from './balancing/endpoint.js';
export type { Outcome } from './balancing/outcome.js';
export type { CallTrace } from './errors.js';

export { HttpCalls, type Receiver } from './calls/contract.js';
export { fixedTarget, type HttpTarget, serviceTarget } from './calls/http-target.js';
