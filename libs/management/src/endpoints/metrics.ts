import type { HistogramSample, Metric, Sample } from 'nest-cloud-kubernetes/core/internal';
import { type Metric as Collector, register, Registry } from 'prom-client';
import type { Endpoint } from '../exchange.js';
import type { Subject } from '../subject.js';
import { ownMetrics } from './own-metrics.js';

type Series = Sample & { readonly metricName?: string };

/** The package's metrics, then those in prom-client's default registry. Modules count in plain numbers, read only here. */
export function metricsEndpoint(subject: Subject): Endpoint {
  return {
    method: 'GET',
    answer: async () => {
      const metrics = [...ownMetrics(subject), ...subject.contributions.metrics.flatMap((read) => read())];
      const registry = new Registry();
      for (const { name, help, type } of metrics) {
        if (registry.getSingleMetric(name)) continue;
        const values = metrics.filter((metric) => metric.name === name).flatMap(seriesOf);
        // prom-client's own classes cannot be given finished counts, but its registry asks only for `get`.
        registry.registerMetric({ name, get: () => ({ name, help, type, values }) } as unknown as Collector);
      }
      const texts = await Promise.all([registry.metrics(), register.metrics()]);
      return { status: 200, type: registry.contentType, body: texts.join('') };
    },
  };
}

function seriesOf(metric: Metric): readonly Series[] {
  if (metric.type !== 'histogram') return metric.samples;
  return metric.samples.flatMap((sample) => histogramSeries(metric.name, metric.bounds, sample));
}

function histogramSeries(name: string, bounds: readonly number[], { labels, counts, sum }: HistogramSample): Series[] {
  let total = 0;
  const buckets = [...bounds.map(String), '+Inf'].map((le, i) => {
    total += counts[i] ?? 0;
    return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: total };
  });
  return [
    ...buckets,
    { metricName: `${name}_sum`, labels, value: sum },
    { metricName: `${name}_count`, labels, value: total },
  ];
}
