import type { Socket } from 'node:net';
import type * as Microservices from '@nestjs/microservices';
import type { ClientProxy, ReadPacket, WritePacket } from '@nestjs/microservices';
import type { ServiceInstance } from 'nest-cloud-kubernetes/core';
import type { Balancer, Target } from 'nest-cloud-kubernetes/loadbalancer/internal';
import type { TcpClientOptions } from './options.js';
import type { Wire } from './pod-connection.js';
import { PodConnections } from './pod-connections.js';
import { TcpCall } from './tcp-call.js';

type Nest = Pick<typeof Microservices, 'ClientProxy' | 'ClientTCP'>;
type SocketEvents = Record<string, (...args: unknown[]) => void>;

/** The class is made here because its base comes from an optional peer. */
export function createBalancedClient(
  nest: Nest,
  balancer: Balancer,
  target: Target,
  options: TcpClientOptions,
): ClientProxy {
  const PodClient = wireClass(nest);
  class BalancedClientTcp extends nest.ClientProxy<SocketEvents> {
    readonly #listeners: [event: string, listener: SocketEvents[string]][] = [];
    readonly #connections = new PodConnections((instance) => new PodClient(instance, options), {
      onSocket: (socket) => this.#listeners.forEach(([event, listener]) => socket.on(event, listener)),
      onStatus: (isConnected) => this._status$.next(isConnected ? 'connected' : 'disconnected'),
    });

    /** Waits for discovery. Each pod's connection is opened by the first call that goes there. */
    async connect(): Promise<void> {
      if (!balancer.service(target).known) await balancer.knownService(target);
    }

    close(): Promise<void> {
      return this.#connections.close();
    }

    // The last of Nest's hooks, so that calls work in all the others.
    onApplicationShutdown(): Promise<void> {
      return this.close();
    }

    override on(event: string, listener: SocketEvents[string]): void {
      this.#listeners.push([event, listener]);
      for (const socket of this.#connections.sockets) socket.on(event, listener);
    }

    unwrap<T = Socket[]>(): T {
      return this.#connections.sockets as T;
    }

    protected publish(packet: ReadPacket, onReply: (reply: WritePacket) => void): () => void {
      const call = this.#start(packet, false, onReply);
      return () => call.cancel();
    }

    protected dispatchEvent<T>(packet: ReadPacket): Promise<T> {
      return new Promise((resolve, reject) => {
        this.#start(packet, true, ({ err }) => (err ? reject(err as Error) : resolve(undefined as T)));
      });
    }

    #start(packet: ReadPacket, isEvent: boolean, onReply: (reply: WritePacket) => void): TcpCall {
      const isReadOnly = !isEvent && (options.isReadOnly?.(packet.pattern) ?? false);
      const message = { packet, isEvent, isReadOnly, onReply, isFailure: options.isFailure };
      return new TcpCall(balancer.service(target), this.#connections, message);
    }
  }
  return new BalancedClientTcp();
}

/** Nest's `ClientTCP` does the framing. Its `publish` and `dispatchEvent` are for subclasses. */
function wireClass({ ClientTCP }: Nest): new (instance: ServiceInstance, options: TcpClientOptions) => Wire {
  return class PodClient extends ClientTCP implements Wire {
    constructor({ host, port }: ServiceInstance, options: TcpClientOptions) {
      const tlsOptions = options.tlsOptions && { servername: options.service, ...options.tlsOptions };
      super({ ...options, host, port, tlsOptions });
    }

    override publish(packet: ReadPacket, onReply: (reply: WritePacket) => void): () => void {
      return super.publish(packet, onReply);
    }

    override dispatchEvent(packet: ReadPacket): Promise<unknown> {
      return super.dispatchEvent(packet);
    }

    // The calls that a socket's error ends report it, so Nest need not log it as well.
    override handleError(): void {}
  };
}
