import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Log, messageOf } from 'nest-cloud-kubernetes/core/internal';
import {
  type Answer,
  type Endpoint,
  type Eventually,
  failure,
  NOT_FOUND,
  pathOf,
  send,
  type Side,
  whenKnown,
} from './exchange.js';
import { type Layout, PROBES } from './layout.js';

type Request = Pick<IncomingMessage, 'method' | 'url' | 'headers'>;

interface Route {
  readonly endpoint: Endpoint;
  readonly selector?: string | undefined;
}

/** Finds the endpoint for a request on either port. It never throws. */
export class Router {
  constructor(
    readonly layout: Layout,
    private readonly health: Endpoint,
    private readonly exposed: ReadonlyMap<string, Endpoint>,
    private readonly log: Log,
  ) {}

  /** The paths that the app's own router must know, in its syntax. */
  appPaths(method: Endpoint['method']): string[] {
    const { side, basePath, probePaths } = this.layout;
    const paths = method === 'GET' ? [...probePaths.keys()] : [];
    for (const [name, endpoint] of side === 'app' ? this.exposed : []) {
      if (endpoint.method !== method) continue;
      paths.push(`${basePath}/${name}`);
      if (endpoint.takesSelector) paths.push(`${basePath}/${name}/:selector`);
    }
    return paths;
  }

  isProbe({ method, url }: Request): boolean {
    return (method === 'GET' || method === 'HEAD') && this.layout.probePaths.has(pathOf(url));
  }

  serve(request: Request, response: ServerResponse, side: Side): void {
    void whenKnown(this.answer(request, side), (answer) => send(response, answer));
  }

  answer({ method, url, headers }: Request, side: Side): Eventually<Answer> {
    const route = this.#find(pathOf(url), side);
    if (!route) return NOT_FOUND;
    const { endpoint, selector } = route;
    if (endpoint.method !== (method === 'HEAD' ? 'GET' : method)) {
      return { ...failure(405, 'Method Not Allowed'), headers: { allow: endpoint.method } };
    }
    try {
      const answer = endpoint.answer({ side, selector, accept: headers.accept });
      return answer instanceof Promise ? answer.catch((error: unknown) => this.#fail(error)) : answer;
    } catch (error) {
      return this.#fail(error);
    }
  }

  #find(path: string, side: Side): Route | undefined {
    const { basePath, probePaths } = this.layout;
    const probe = side === 'app' ? probePaths.get(path) : undefined;
    if (probe) return { endpoint: this.health, selector: probe };
    if (side !== this.layout.side || !path.startsWith(`${basePath}/`)) return undefined;

    const [name = '', selector, excess] = path.slice(basePath.length + 1).split('/', 3);
    const isProbe = name === 'health' && PROBES.includes(selector ?? '');
    const endpoint = isProbe ? this.health : this.exposed.get(name);
    if (!endpoint || excess !== undefined || (selector !== undefined && !endpoint.takesSelector)) return undefined;
    return { endpoint, selector };
  }

  #fail(error: unknown): Answer {
    this.log.error(`A management endpoint failed: ${messageOf(error)}`);
    return failure(500, 'Internal server error');
  }
}
