import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';

/** What runs for each request before the app's framework sees it. */
export interface RequestGate {
  /** They see every request. */
  readonly observers: RequestListener[];
  /** The first to return true has taken the request, and the framework never hears of it. */
  readonly takers: ((request: IncomingMessage, response: ServerResponse) => boolean)[];
}

const gates = new WeakMap<Server, RequestGate>();

/** One for each server, so that it does not matter which module comes first. */
export function gateOf(server: Server): RequestGate {
  const known = gates.get(server);
  if (known) return known;
  const gate: RequestGate = { observers: [], takers: [] };
  const framework = server.listeners('request') as RequestListener[];
  server.removeAllListeners('request').on('request', (request: IncomingMessage, response: ServerResponse) => {
    for (const observe of gate.observers) observe(request, response);
    for (const take of gate.takers) if (take(request, response)) return;
    for (const listener of framework) listener.call(server, request, response);
  });
  gates.set(server, gate);
  return gate;
}
