import type { Server } from 'node:http';
import type { HttpAdapterHost } from '@nestjs/core';

/** Visits the app's HTTP server now, and any further ones when it listens: Fastify makes one for each address of `localhost`. */
export function forEachHttpServer(host: HttpAdapterHost, visit: (server: Server) => void): void {
  const main = host.httpAdapter?.getHttpServer() as Server | undefined;
  if (!main) return;
  visit(main);
  const visitOthers = (): void => {
    const instance = host.httpAdapter.getInstance<Record<symbol, Server[]> | undefined>() ?? {};
    const key = Object.getOwnPropertySymbols(instance).find(
      ({ description }) => description === 'fastify.serverBindings',
    );
    if (key) instance[key]?.forEach((server) => visit(server));
  };
  if (host.listening) visitOthers();
  else host.listen$.subscribe(visitOthers);
}
