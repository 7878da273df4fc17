import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import type { Availability } from 'nest-cloud-kubernetes/core';
import type { Router } from './router.js';

/**
 * Answers the probes before the framework sees them. No prefix, version, middleware, guard or throttle can then
 * come between the kubelet and its answer, on any adapter, and a probe costs little more than Node's own parsing.
 */
export function interceptProbes(server: Server, router: Router, availability: Availability): void {
  const listeners = server.listeners('request') as RequestListener[];
  server.removeAllListeners('request').on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (router.isProbe(request)) {
      // The drain's own listener is among those that a probe passes by.
      if (availability.state.phase === 'draining') response.shouldKeepAlive = false;
      router.serve(request, response, 'app');
    } else {
      for (const listener of listeners) listener.call(server, request, response);
    }
  });
}
