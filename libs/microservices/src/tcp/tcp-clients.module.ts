import { type DynamicModule, type FactoryProvider, Module } from '@nestjs/common';
import { peerMissing } from 'nest-cloud-kubernetes/core/internal';
import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { Balancer, targetOf } from 'nest-cloud-kubernetes/loadbalancer/internal';
import { queryFor } from '../service-address.js';
import { createBalancedClient } from './balanced-client.js';
import type { TcpClientOptions } from './options.js';

/** Balanced `ClientProxy`s for Nest's TCP transport. */
@Module({})
export class TcpClientsModule {
  /** Makes each client injectable everywhere. An entry may be just a service's name. */
  static register(clients: readonly (string | TcpClientOptions)[]): DynamicModule {
    const providers = clients.map((entry) => clientProvider(typeof entry === 'string' ? { service: entry } : entry));
    return { module: TcpClientsModule, global: true, providers, exports: providers };
  }
}

function clientProvider(options: TcpClientOptions): FactoryProvider {
  const target = targetOf(queryFor('tcp', options.service, options.port));
  return {
    provide: options.name ?? options.service,
    inject: [{ token: Balancer, optional: true }],
    useFactory: async (balancer?: Balancer) => {
      if (!balancer)
        throw new NestCloudError(
          'MODULE_MISSING',
          'TcpClientsModule needs a balancer. Import LoadBalancerModule.forRoot().',
        );
      const nest = await import('@nestjs/microservices').catch((cause: unknown) =>
        peerMissing('TcpClientsModule', '@nestjs/microservices', cause),
      );
      return createBalancedClient(nest, balancer, target, options);
    },
  };
}
