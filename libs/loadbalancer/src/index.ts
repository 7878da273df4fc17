export { type AttemptReport, NoInstancesError, ServiceCallError } from './errors.js';
export { type ChooseOptions, LoadBalancer, type RequestOptions } from './load-balancer.js';
export { LoadBalancerModule } from './load-balancer.module.js';
export type { LoadBalancerOptions } from './settings.js';
export type { CallInfo, Candidate, CustomStrategy } from './strategies/strategy.js';
