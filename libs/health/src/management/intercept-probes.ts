import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';
import type { Router } from './router.js';

/**
 * Answers the probes before the framework sees them. No prefix, version, middleware, guard or throttle can then
 * come between the kubelet and its answer, on any adapter, and a probe costs little more than Node's own parsing.
 */
export function interceptProbes(server: Server, router: Router): void {
  const listeners = server.listeners('request') as RequestListener[];
  server.removeAllListeners('request').on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (router.isProbe(request)) return router.serve(request, response, 'app');
    for (const listener of listeners) listener.call(server, request, response);
  });
}
