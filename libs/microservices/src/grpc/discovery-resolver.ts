import { randomUUID } from 'node:crypto';
import type * as Grpc from '@grpc/grpc-js';
import type { ChannelOptions, experimental } from '@grpc/grpc-js';
import { absent, type DiscoveryClient, type ServiceQuery } from 'nest-cloud-kubernetes/core';
import { of } from 'rxjs';
import { queryFor } from '../service-address.js';
import { ChannelFeed } from './channel-feed.js';
import { GrpcResolver } from './grpc-resolver.js';

const SCHEME = 'nest-cloud';
// No proxy can read this as `host:port`, so grpc-js leaves `https_proxy` out of calls between pods.
const PORT_MARK = ':port=';
const CLOSED = absent('lookup-failed', 'The application that made this gRPC target has closed.');

/** grpc-js has one table of schemes for the whole process, so a target names the app that it belongs to. */
const apps = new Map<string, DiscoveryClient>();

export class DiscoveryResolver extends GrpcResolver {
  readonly #id = randomUUID();

  constructor(grpc: typeof Grpc, discovery: DiscoveryClient) {
    super();
    apps.set(this.#id, discovery);
    grpc.experimental.registerResolver(SCHEME, resolverClass(grpc));
  }

  target(service: string, port?: number | string): string {
    const query = queryFor('grpc', service, port);
    return `${SCHEME}://${this.#id}/${query.serviceId}${PORT_MARK}${query.port ?? ''}`;
  }

  close(): void {
    apps.delete(this.#id);
  }
}

function resolverClass(grpc: typeof Grpc): Parameters<typeof experimental.registerResolver>[1] {
  return class extends ChannelFeed {
    /** The name in `:authority`, and the one that a certificate must have. */
    static getDefaultAuthority(target: experimental.GrpcUri): string {
      const { serviceId, port } = queryIn(target);
      return typeof port === 'number' ? `${serviceId}:${port}` : serviceId;
    }

    constructor(target: experimental.GrpcUri, listener: experimental.ResolverListener, options: ChannelOptions) {
      super(grpc, () => apps.get(target.authority ?? '')?.watchState(queryIn(target)) ?? of(CLOSED), listener, options);
    }
  };
}

function queryIn({ path }: experimental.GrpcUri): ServiceQuery {
  const [service = '', port] = path.split(PORT_MARK);
  return queryFor('grpc', service, port || undefined);
}
