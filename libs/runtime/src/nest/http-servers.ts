import type { Server } from 'node:http';
import type { HttpAdapterHost } from '@nestjs/core';
import { expectPrivateMember } from './private-member.js';

/** Visits the app's HTTP server now, and any further ones when it listens: Fastify makes one for each address of `localhost`. */
export function forEachHttpServer(host: HttpAdapterHost, visit: (server: Server) => void): void {
  const main = host.httpAdapter?.getHttpServer() as Server | undefined;
  if (!main) return;
  visit(main);
  if (host.httpAdapter.getType() !== 'fastify') return;
  const visitOthers = (): void => {
    const fastify = host.httpAdapter.getInstance<Record<symbol, Server[]>>();
    const key = Object.getOwnPropertySymbols(fastify).find(
      ({ description }) => description === 'fastify.serverBindings',
    );
    expectPrivateMember(
      key !== undefined,
      "Fastify's list of servers",
      'a second address of localhost has no probes and no drain',
    );
    if (key) fastify[key]?.forEach((server) => visit(server));
  };
  if (host.listening) visitOthers();
  else host.listen$.subscribe(visitOthers);
}
