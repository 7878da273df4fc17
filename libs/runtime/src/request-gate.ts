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

type Emit = (event: string, args: unknown[]) => boolean;
type Around = (event: string, args: unknown[], proceed: Emit) => boolean;

const chains = new WeakMap<Server, { outermost: Emit; innermost: Emit }>();

/**
 * Runs `around` for each of the server's events. Its `proceed` tells the listeners, however late they were added. One that
 * may go past `proceed` asks to be `innermost`, so that the others, such as the drain's, still see every event.
 */
export function aroundEvents(server: Server, around: Around, place: 'outermost' | 'innermost' = 'outermost'): void {
  const chain = chains.get(server) ?? startChain(server);
  const proceed = chain[place];
  chain[place] = (event, args) => around(event, args, proceed);
}

function startChain(server: Server): { outermost: Emit; innermost: Emit } {
  const own = Object.hasOwn(server, 'emit') ? server.emit.bind(server) : undefined;
  const inherited = Object.getPrototypeOf(server) as NodeJS.EventEmitter;
  // Looked up each time, since a tracer may patch the class at any moment.
  const innermost: Emit = (event, args) => (own ? own(event, ...args) : inherited.emit.call(server, event, ...args));
  const chain = { innermost, outermost: (event: string, args: unknown[]): boolean => chain.innermost(event, args) };
  const value = (event: string, ...args: unknown[]): boolean => chain.outermost(event, args);
  Object.defineProperty(server, 'emit', { value, writable: true, configurable: true });
  chains.set(server, chain);
  return chain;
}
