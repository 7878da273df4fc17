import type { Server } from 'node:http';
import { hideFromTracing, takeRequests } from 'nest-cloud-kubernetes/runtime/internal';
import type { Router } from './router.js';

/**
 * Answers the probes before the framework sees them. No prefix, version, middleware, guard or throttle can then
 * come between the kubelet and its answer, on any adapter, and a probe costs little more than Node's own parsing.
 */
export function interceptProbes(server: Server, router: Router): void {
  hideFromTracing(server, (request) => router.isProbe(request));
  takeRequests(server, (request, response) => {
    const isProbe = router.isProbe(request);
    if (isProbe) router.serve(request, response, 'app');
    return isProbe;
  });
}
