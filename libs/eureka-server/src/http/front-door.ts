import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { takeRequests } from 'nest-cloud-kubernetes/runtime/internal';
import { dashboardPages } from '../dashboard/dashboard.js';
import type { EurekaNode } from '../eureka-node.js';
import { Exchange } from './exchange.js';
import { answerFailure } from './failures.js';
import { operationsOf } from './operations.js';
import { Routes } from './routes.js';

/**
 * Takes the registry's requests straight from the HTTP server, and passes all others on. The framework would
 * cost several times what a heartbeat does, and its body parsers refuse what Eureka's clients send.
 */
export class FrontDoor {
  readonly #routes: Routes;
  readonly #pages: ReturnType<typeof dashboardPages>;

  constructor(private readonly node: EurekaNode) {
    this.#routes = new Routes(operationsOf(node));
    this.#pages = dashboardPages(node);
  }

  attachTo(server: Server): void {
    takeRequests(server, (request, response) => this.#take(request, response));
  }

  #take(request: IncomingMessage, response: ServerResponse): boolean {
    const { url = '' } = request;
    const mark = url.indexOf('?');
    const path = mark < 0 ? url : url.slice(0, mark);
    const page = request.method === 'GET' ? this.#pages.get(path) : undefined;
    if (!page && !path.startsWith('/eureka/')) return false;
    const exchange = new Exchange(request, response, mark < 0 ? '' : url.slice(mark + 1));
    try {
      this.node.access().check(request);
      if (page) page(exchange);
      else
        this.#routes.dispatch(exchange, path)?.catch((error: unknown) => answerFailure(exchange, error, this.node.log));
    } catch (error) {
      answerFailure(exchange, error, this.node.log);
    }
    return true;
  }
}
