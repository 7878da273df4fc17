import type { Socket } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { hostAndPort } from 'nest-cloud-kubernetes/core/internal';
import { buildConnector, Client, errors } from 'undici';
import type { Endpoint } from '../balancing/endpoint.js';
import type { Policy } from '../settings.js';

/**
 * The connections to one pod, one for each call in flight. Taking one is O(1), where undici's `Pool` searches; the
 * latest used goes first, so that the surplus of a burst falls idle and closes.
 */
export class PodConnections {
  readonly #idle: Client[] = [];
  #draining = false;

  constructor(
    readonly policy: Policy,
    private readonly origin: string,
    private readonly connect: buildConnector.connector,
  ) {}

  /** Ask for a `fresh` one after a connection broke: whatever closed that may have closed all the idle ones. */
  take(fresh: boolean): Client {
    const idle = this.#idle.pop();
    if (idle && !fresh) return idle;
    idle?.close(ignore);
    // The call keeps the time itself, across attempts.
    const { keepAlive } = this.policy.timeouts;
    const idling = keepAlive === undefined ? {} : { keepAliveTimeout: keepAlive, keepAliveMaxTimeout: keepAlive };
    return new Client(this.origin, { connect: this.connect, headersTimeout: 0, bodyTimeout: 0, ...idling });
  }

  giveBack(client: Client): void {
    if (this.#draining) client.close(ignore);
    else this.#idle.push(client);
  }

  /** Closes the idle connections now, and each of the others when its call ends. */
  drain(): void {
    this.#draining = true;
    for (const client of this.#idle.splice(0)) client.close(ignore);
  }
}

function ignore(): void {}

/** Opens a pod's connections at its first call, and drains them when it leaves or its settings change. */
export class Connections {
  readonly #pods = new Map<Endpoint, PodConnections>();
  // Reading authorities takes milliseconds, so a service's pods share the result.
  readonly #contexts = new WeakMap<Policy, SecureContext>();
  readonly #opening = new Set<Socket>();

  to(endpoint: Endpoint, policy: Policy, secure: boolean): PodConnections {
    const known = this.#pods.get(endpoint);
    if (known?.policy === policy) return known;
    const opened = this.#open(endpoint, policy, secure || endpoint.instance.secure);
    this.#pods.set(endpoint, opened);
    if (known) known.drain();
    else endpoint.onLeave(() => this.#drain(endpoint));
    return opened;
  }

  /** Ends the sockets that are still opening, which would keep a finished Job alive until their time ran out. */
  close(): void {
    for (const socket of this.#opening) socket.destroy(new errors.ClientDestroyedError());
  }

  #open({ instance }: Endpoint, policy: Policy, secure: boolean): PodConnections {
    const secureContext = secure ? this.#contextFor(policy) : undefined;
    // The call gives up sooner. This only ends the socket that it leaves behind.
    const dial = buildConnector({ timeout: policy.timeouts.connect + 500, secureContext });
    const connect: buildConnector.connector = (options, callback) => {
      // undici returns the socket, although its types do not say so.
      const socket = dial(options, (...outcome) => {
        this.#opening.delete(socket);
        callback(...outcome);
      }) as unknown as Socket;
      this.#opening.add(socket);
    };
    const origin = `${secure ? 'https' : 'http'}://${hostAndPort(instance.host, instance.port)}`;
    return new PodConnections(policy, origin, connect);
  }

  #contextFor(policy: Policy): SecureContext {
    const { ca, cert, key } = policy.tls;
    const context =
      this.#contexts.get(policy) ?? createSecureContext({ ca, cert, key, allowPartialTrustChain: ca !== undefined });
    this.#contexts.set(policy, context);
    return context;
  }

  #drain(endpoint: Endpoint): void {
    this.#pods.get(endpoint)?.drain();
    this.#pods.delete(endpoint);
  }
}
