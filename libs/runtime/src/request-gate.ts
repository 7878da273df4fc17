import type { IncomingMessage, RequestListener, Server, ServerResponse } from 'node:http';

/** Lets `take` see each request before the app's framework. If it returns true, the framework never hears of it. */
export function takeRequests(
  server: Server,
  take: (request: IncomingMessage, response: ServerResponse) => boolean,
): void {
  const framework = server.listeners('request') as RequestListener[];
  server.removeAllListeners('request').on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (!take(request, response)) for (const listener of framework) listener.call(server, request, response);
  });
}
