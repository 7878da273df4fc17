import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { ClientSettings } from '../test/cluster/support/kubectl.js';

/** The API server through `node:https` alone: the floor, and the way to edit the cluster. Paths start at the resource. */
export class PlainApi {
  readonly #agent: Agent;

  constructor(private readonly client: ClientSettings) {
    this.#agent = new Agent({ keepAlive: true, ca: client.caCertData });
  }

  async send<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.#open(method, path, body);
    const answer = await text(response);
    if ((response.statusCode ?? 0) >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return JSON.parse(answer) as T;
  }

  async watch(path: string, onEvent: (event: unknown) => void): Promise<void> {
    const input = await this.#open('GET', path);
    createInterface({ input })
      .on('line', (line) => onEvent(JSON.parse(line)))
      .on('error', () => {});
  }

  close(): void {
    this.#agent.destroy();
  }

  async #open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const { masterUrl, namespace, oauthToken } = this.client;
    const group = path.startsWith('endpointslices') ? 'apis/discovery.k8s.io' : 'api';
    const headers = { authorization: `Bearer ${oauthToken}`, 'content-type': 'application/json' };
    const call = request(`${masterUrl}/${group}/v1/namespaces/${namespace}/${path}`, {
      method,
      headers,
      agent: this.#agent,
    });
    const [response] = (await once(call.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
    return response;
  }
}
