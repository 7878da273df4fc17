import type { sendUnaryData, Server, ServerUnaryCall, ServerWritableStream, ServiceDefinition } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';
import type { Availability } from 'nest-cloud-kubernetes/core';
import { grpcServicesOf } from 'nest-cloud-kubernetes/runtime/internal';
import { concatMap, distinctUntilChanged, merge, Observable, startWith, takeWhile } from 'rxjs';
import type { HealthRegistry } from '../checks/health-registry.js';
import { passes } from '../checks/report.js';

const SERVING_STATUS = { UNKNOWN: 0, SERVING: 1, NOT_SERVING: 2, SERVICE_UNKNOWN: 3 };
const GRPC_NOT_FOUND = 5;
/** Indicators announce no changes, so a watch asks them again this often. */
const WATCH_INTERVAL_MS = 5000;

const TYPES = {
  HealthCheckRequest: { fields: { service: { type: 'string', id: 1 } } },
  HealthCheckResponse: { fields: { status: { type: 'int32', id: 1 } } },
  Health: {
    methods: {
      Check: { requestType: 'HealthCheckRequest', responseType: 'HealthCheckResponse', comment: '' },
      Watch: {
        requestType: 'HealthCheckRequest',
        responseType: 'HealthCheckResponse',
        responseStream: true,
        comment: '',
      },
    },
  },
};

interface Request {
  readonly service: string;
}

interface Response {
  readonly status: number;
}

/** `grpc.health.v1.Health`. A group's name asks for that group; no name, or a served service's, for readiness. */
export class GrpcHealthService {
  readonly #serves: (service: string) => boolean;

  constructor(
    private readonly server: Server,
    private readonly registry: HealthRegistry,
    private readonly availability: Availability,
  ) {
    this.#serves = grpcServicesOf(server);
  }

  serve(): void {
    const nested = { grpc: { nested: { health: { nested: { v1: { nested: TYPES } } } } } };
    const definition = fromJSON({ nested }, { defaults: true })['grpc.health.v1.Health'] as ServiceDefinition;
    this.server.addService(definition, {
      Check: (call: ServerUnaryCall<Request, Response>, reply: sendUnaryData<Response>) =>
        void this.#check(call.request, reply),
      Watch: (call: ServerWritableStream<Request, Response>) => this.#watch(call),
    });
  }

  async #check({ service }: Request, reply: sendUnaryData<Response>): Promise<void> {
    const status = await this.#statusOf(service);
    if (status === SERVING_STATUS.SERVICE_UNKNOWN) reply({ code: GRPC_NOT_FOUND, details: 'Unknown service' });
    else reply(null, { status });
  }

  /** Ends once the app drains: an open watch would hold up the shutdown until its deadline. */
  #watch(call: ServerWritableStream<Request, Response>): void {
    const ticks = new Observable((subscriber) => {
      const timer = setInterval(() => subscriber.next(undefined), WATCH_INTERVAL_MS).unref();
      return () => clearInterval(timer);
    });
    const subscription = merge(this.availability.changes, ticks)
      .pipe(
        startWith(undefined),
        takeWhile(() => this.availability.state.phase !== 'draining', true),
        concatMap(() => this.#statusOf(call.request.service)),
        distinctUntilChanged(),
      )
      .subscribe({ next: (status) => call.write({ status }), complete: () => call.end() });
    call.once('cancelled', () => subscription.unsubscribe());
  }

  async #statusOf(service: string): Promise<number> {
    const report = await this.registry.checkGroup(service === '' || this.#serves(service) ? 'readiness' : service);
    if (!report) return SERVING_STATUS.SERVICE_UNKNOWN;
    return passes(report) ? SERVING_STATUS.SERVING : SERVING_STATUS.NOT_SERVING;
  }
}
