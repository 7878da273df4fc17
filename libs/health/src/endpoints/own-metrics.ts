import type { Metric, Sample } from 'nest-cloud-kubernetes/core/internal';
import type { Subject } from '../subject.js';

/** The metrics of the parts that health reads directly. Other modules contribute theirs. */
export function ownMetrics(subject: Subject): Metric[] {
  const { reloads, refusals, stale } = subject.environment.status;
  const { live, ready } = subject.availability.state;
  return [
    flag('nest_cloud_live', 'Whether the app counts itself as live.', live),
    flag('nest_cloud_ready', 'Whether the app counts itself as ready.', ready),
    flag('nest_cloud_config_stale', 'Whether the configuration is only the last good one.', stale),
    {
      name: 'nest_cloud_config_reloads_total',
      help: 'Reloads of the configuration.',
      type: 'counter',
      samples: [
        { labels: { result: 'applied' }, value: reloads },
        { labels: { result: 'refused' }, value: refusals },
      ],
    },
    gauge(
      'nest_cloud_discovery_instances',
      'Instances of each followed service.',
      highest(
        'service',
        subject
          .followed()
          .filter(({ state }) => exists(state.absence?.reason))
          .map(({ query, state }) => [query.serviceId, state.instances.length]),
      ),
    ),
    ...watchMetrics(subject),
  ];
}

/** While a look-up fails or is off, any name that a request brings would become a label. */
function exists(reason: string | undefined): boolean {
  return reason !== 'lookup-failed' && reason !== 'switched-off';
}

function watchMetrics({ cluster: { mirrors } }: Subject): Metric[] {
  const now = performance.now();
  const byResource = (read: (mirror: (typeof mirrors)[number]) => number): Sample[] =>
    highest(
      'resource',
      mirrors.map((mirror) => [mirror.selection.resource.plural, read(mirror)]),
    );
  return [
    gauge(
      'nest_cloud_watch_age_seconds',
      'Time since the API server was last heard, on the quietest watch of each resource.',
      byResource(({ lastContact }) => (now - lastContact) / 1000),
    ),
    gauge(
      'nest_cloud_watch_failing',
      'Whether any watch of the resource is failing.',
      byResource(({ error }) => Number(error !== undefined)),
    ),
  ];
}

function highest(label: string, readings: readonly (readonly [string, number])[]): Sample[] {
  const values = new Map<string, number>();
  for (const [key, value] of readings) values.set(key, Math.max(value, values.get(key) ?? 0));
  return Array.from(values, ([key, value]) => ({ labels: { [label]: key }, value }));
}

function gauge(name: string, help: string, samples: readonly Sample[]): Metric {
  return { name, help, type: 'gauge', samples };
}

function flag(name: string, help: string, isSet: boolean): Metric {
  return gauge(name, help, [{ labels: {}, value: Number(isSet) }]);
}
