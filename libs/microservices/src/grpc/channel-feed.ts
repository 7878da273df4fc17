import type * as Grpc from '@grpc/grpc-js';
import type { ChannelOptions, experimental, ServiceConfig } from '@grpc/grpc-js';
import { absent, type ServiceState } from 'nest-cloud-kubernetes/core';
import {
  asapScheduler,
  defaultIfEmpty,
  distinctUntilChanged,
  map,
  type Observable,
  observeOn,
  type Subscription,
} from 'rxjs';

interface Resolution {
  readonly endpoints: experimental.Endpoint[];
  /** Why there are none. */
  readonly problem: string;
}

const UNANSWERED = absent('lookup-failed', 'The application closed before discovery had answered.');
// Ends the calls to a pod that has vanished. Go and Java servers disconnect a client that pings more often.
const KEEPALIVE_MS = 300_000;

/** Pushes a service's pods into one channel. It is a grpc-js `Resolver`. */
export class ChannelFeed implements experimental.Resolver {
  #subscription: Subscription | undefined;

  constructor(
    private readonly grpc: typeof Grpc,
    private readonly follow: () => Observable<ServiceState>,
    private readonly listener: experimental.ResolverListener,
    private readonly options: ChannelOptions,
  ) {}

  /** The channel asks again after each failed connection. Repeating the answer would reset its back-off. */
  updateResolution(): void {
    this.#subscription ??= this.follow()
      .pipe(
        defaultIfEmpty(UNANSWERED),
        map(resolutionOf),
        distinctUntilChanged((a, b) => JSON.stringify(a) === JSON.stringify(b)),
        // A resolver must not answer from within this call.
        observeOn(asapScheduler),
      )
      .subscribe((resolution) => this.#publish(resolution));
  }

  /** A channel that goes idle calls this too, and `updateResolution` when it wakes. */
  destroy(): void {
    this.#subscription?.unsubscribe();
    this.#subscription = undefined;
  }

  #publish({ endpoints, problem }: Resolution): void {
    const { experimental, status } = this.grpc;
    const config = experimental.statusOrFromValue(this.#serviceConfig());
    const attributes = { 'grpc.keepalive_time_ms': this.options['grpc.keepalive_time_ms'] ?? KEEPALIVE_MS };
    this.listener(experimental.statusOrFromValue(endpoints), attributes, config, problem);
    if (endpoints.length > 0) return;
    // An error alone leaves the old pods in use, and an empty list alone makes calls wait for ever.
    this.listener(
      experimental.statusOrFromError({ code: status.UNAVAILABLE, details: problem }),
      attributes,
      config,
      '',
    );
  }

  /** The channel's own config, which ours replaces. gRPC's default policy would send every call to one pod. */
  #serviceConfig(): ServiceConfig {
    const own = JSON.parse(this.options['grpc.service_config'] ?? '{}') as Partial<ServiceConfig>;
    const methodConfig = (own.methodConfig ?? []).map((method) => {
      const timeout: unknown = method.timeout;
      if (typeof timeout !== 'string') return method;
      return { ...method, timeout: this.grpc.experimental.parseDuration(timeout) ?? undefined };
    });
    return { ...own, methodConfig, loadBalancingConfig: [...(own.loadBalancingConfig ?? []), { round_robin: {} }] };
  }
}

function resolutionOf({ instances, absence }: ServiceState): Resolution {
  const ready = instances.filter((instance) => instance.ready);
  const endpoints = (ready.length > 0 ? ready : instances).map(({ host, port }) => ({ addresses: [{ host, port }] }));
  return { endpoints, problem: absence?.message ?? '' };
}
