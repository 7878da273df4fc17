import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { type Answer, type Call, describeRefusal, type EurekaHttp } from './eureka-http.js';
import type { ServerAddress } from './server-address.js';

export interface Exchange<T> extends Call {
  /** The statuses that settle the call. Any other sends it on to the next server. */
  readonly accept: readonly number[];
  /** If this throws, the next server is tried too. */
  read(answer: Answer): T | Promise<T>;
}

/** Stays with the last server that answered well, and moves on through the others when it does not. */
export class ServerList {
  readonly #servers: readonly ServerAddress[];
  #current = 0;

  constructor(
    zones: readonly (readonly ServerAddress[])[],
    private readonly http: EurekaHttp,
  ) {
    this.#servers = zones.flatMap(rotatedAtRandom);
  }

  get currentUrl(): string | undefined {
    return this.#servers[this.#current]?.url;
  }

  /** Rejects with `EUREKA_UNAVAILABLE`, which says what each server did. */
  async call<T>(exchange: Exchange<T>): Promise<T> {
    const failures: string[] = [];
    const order = [...this.#servers.slice(this.#current), ...this.#servers.slice(0, this.#current)];
    for (const server of order) {
      try {
        const answer = await this.http.send(server, exchange);
        if (!exchange.accept.includes(answer.status)) throw new Error(describeRefusal(answer));
        const result = await exchange.read(answer);
        this.#current = this.#servers.indexOf(server);
        return result;
      } catch (error) {
        failures.push(`${server.url} (${messageOf(error)})`);
      }
    }
    throw new NestCloudError('EUREKA_UNAVAILABLE', `No Eureka server took the call: ${failures.join(', ')}.`);
  }
}

/** A fleet shares one list, and should not all pick its first server. */
function rotatedAtRandom(servers: readonly ServerAddress[]): ServerAddress[] {
  const start = Math.floor(Math.random() * servers.length);
  return [...servers.slice(start), ...servers.slice(0, start)];
}
