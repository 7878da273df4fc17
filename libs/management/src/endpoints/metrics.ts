import type { HistogramSample, Metric, Sample } from 'nest-cloud-kubernetes/core/internal';
import { AggregatorRegistry, register } from 'prom-client';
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
      // prom-client's own classes cannot be given finished counts. This is its way in for another process's.
      const registry = AggregatorRegistry.aggregate([metrics.map(asJson)]);
      const texts = await Promise.all([registry.metrics(), register.metrics()]);
      return { status: 200, type: registry.contentType, body: texts.join('') };
    },
  };
}

function asJson(metric: Metric): object {
  const { name, help, type } = metric;
  return { name, help, type, values: seriesOf(metric), aggregator: 'sum' };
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
