import { isVacant, labelledMetric, type Metric, plainMetric } from 'nest-cloud-kubernetes/core/internal';
import type { Subject } from '../subject.js';

/** The metrics of the parts that health reads directly. Other modules contribute theirs. */
export function ownMetrics(subject: Subject): Metric[] {
  const { reloads: applied, refusals: refused, stale } = subject.environment.status;
  const { live, ready } = subject.availability.state;
  const reloads = { applied, refused };
  // While a look-up fails or is off, any name that a request brings would become a label.
  const services = subject.followed().filter(({ state }) => !isVacant(state));
  const instances = highest(services.map(({ query, state }) => [query.serviceId, state.instances.length]));
  return [
    plainMetric('gauge', 'nest_cloud_live', 'Whether the app counts itself as live.', Number(live)),
    plainMetric('gauge', 'nest_cloud_ready', 'Whether the app counts itself as ready.', Number(ready)),
    plainMetric(
      'gauge',
      'nest_cloud_config_stale',
      'Whether the configuration is only the last good one.',
      Number(stale),
    ),
    labelledMetric('counter', 'nest_cloud_config_reloads_total', 'Reloads of the configuration.', 'result', reloads),
    labelledMetric(
      'gauge',
      'nest_cloud_discovery_instances',
      'Instances of each followed service.',
      'service',
      instances,
    ),
    ...watchMetrics(subject),
  ];
}

function watchMetrics({ cluster: { mirrors } }: Subject): Metric[] {
  const now = performance.now();
  const byResource = (name: string, help: string, read: (mirror: (typeof mirrors)[number]) => number): Metric => {
    const values = highest(mirrors.map((mirror) => [mirror.selection.resource.plural, read(mirror)]));
    return labelledMetric('gauge', name, help, 'resource', values);
  };
  return [
    byResource(
      'nest_cloud_watch_age_seconds',
      'Time since the API server was last heard, on the quietest watch of each resource.',
      ({ lastContact }) => (now - lastContact) / 1000,
    ),
    byResource('nest_cloud_watch_failing', 'Whether any watch of the resource is failing.', ({ error }) =>
      Number(error !== undefined),
    ),
  ];
}

function highest(readings: readonly (readonly [string, number])[]): Record<string, number> {
  const values = new Map<string, number>();
  for (const [key, value] of readings) values.set(key, Math.max(value, values.get(key) ?? 0));
  return Object.fromEntries(values);
}
