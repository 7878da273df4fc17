import type { HistogramSample, Metric } from 'nest-cloud-kubernetes/core/internal';
import { bucketOf, LATENCY_BOUNDS_MS } from 'nest-cloud-kubernetes/loadbalancer/internal';

interface Series {
  readonly counts: number[];
  sumMs: number;
}

/** The calls of one route, by the class of their status. */
export class RouteStatistics {
  /** By a status's first digit, and at 0 the calls that got no answer. */
  readonly #series: (Series | undefined)[] = [];

  constructor(private readonly labels: Readonly<Record<'service' | 'method' | 'route', string>>) {}

  record(status: number, elapsedMs: number): void {
    const digit = status >= 100 && status < 600 ? Math.floor(status / 100) : 0;
    const series = (this.#series[digit] ??= { counts: [0, ...LATENCY_BOUNDS_MS].fill(0), sumMs: 0 });
    series.counts[bucketOf(elapsedMs)]!++;
    series.sumMs += elapsedMs;
  }

  samples(): HistogramSample[] {
    return this.#series.flatMap((series, digit) => {
      const labels = { ...this.labels, status: digit === 0 ? 'none' : `${digit}xx` };
      return series ? { labels, counts: [...series.counts], sum: series.sumMs / 1000 } : [];
    });
  }
}

/** Every label but the status is declared in code, so no call can add a series of its own. */
export class RouteMetrics {
  readonly #routes = new Map<string, RouteStatistics>();

  /** Two clients may declare the same route, and Prometheus refuses a series that is listed twice. */
  of(service: string, method: string, route: string): RouteStatistics {
    const key = `${service} ${method} ${route}`;
    const statistics = this.#routes.get(key) ?? new RouteStatistics({ service, method, route });
    this.#routes.set(key, statistics);
    return statistics;
  }

  read(): Metric[] {
    return [
      {
        type: 'histogram',
        name: 'nest_cloud_client_call_duration_seconds',
        help: "The time until a service client's answer, with its interceptors, retries and redirects.",
        bounds: LATENCY_BOUNDS_MS.map((ms) => ms / 1000),
        samples: [...this.#routes.values()].flatMap((route) => route.samples()),
      },
    ];
  }
}
