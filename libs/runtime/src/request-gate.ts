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

/** Runs `around` for each request. Its `proceed` tells the server's listeners, however late they were added. */
export function aroundRequests(
  server: Server,
  around: (request: IncomingMessage, response: ServerResponse, proceed: () => boolean) => boolean,
): void {
  const earlier = Object.hasOwn(server, 'emit') ? server.emit.bind(server) : undefined;
  const inherited = Object.getPrototypeOf(server) as Server;
  server.emit = (event: string, ...args: unknown[]): boolean => {
    const proceed = (): boolean =>
      earlier?.(event, ...args) ?? inherited.emit.call<Server, [string, ...unknown[]], boolean>(server, event, ...args);
    return event === 'request' ? around(args[0] as IncomingMessage, args[1] as ServerResponse, proceed) : proceed();
  };
}
