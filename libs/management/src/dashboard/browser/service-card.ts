import {
  badge,
  card,
  type Column,
  disclosure,
  facts,
  formatDuration,
  formatNumber,
  h,
  notice,
  plot,
  shareBar,
  table,
  type Tone,
  type View,
} from 'nest-cloud-kubernetes/pages/internal';
import type { InstanceView } from '../../endpoints/services.js';
import type { ShownService } from '../dashboard-data.js';
import { type Point, sum, type TrafficHistory } from './history.js';

interface PodRow extends InstanceView {
  readonly label: string;
  readonly points: readonly Point[];
  readonly share: number;
  readonly isSlow: boolean;
}

export function serviceCard(service: ShownService, history: TrafficHistory): View {
  const { serviceId, backend, stale, absence, instances, omitted } = service;
  const rows = podRows(service, history);
  const healthy = instances.filter(({ state }) => state === 'healthy').length;
  const aside = [
    h('span.muted', {}, `${healthy} of ${instances.length} healthy`, backend && ` · ${backend}`),
    stale && badge('warn', 'stale'),
  ];
  return card(
    serviceId,
    aside,
    absence && notice('warn', absence),
    rows.length > 0 && table(podColumns(rows), rows),
    omitted > 0 && notice('plain', `${omitted} more pods are left out, from the shares too.`),
  );
}

function podRows({ serviceId, instances }: ShownService, history: TrafficHistory): PodRow[] {
  const tracks = instances.map(({ instanceId }) => history.of(serviceId, instanceId));
  const recentCalls = tracks.map((points) => sum(points.slice(-10).map((point) => point.callsPerSecond)));
  const calls = sum(recentCalls) > 0 ? recentCalls : instances.map(({ attempts }) => attempts);
  const total = sum(calls) || 1;
  const latencies = instances.flatMap(({ latencyMs }) => latencyMs ?? []).sort((a, b) => a - b);
  const usualMs = latencies[Math.floor((latencies.length - 1) / 2)] ?? 0;
  const rows = instances.map((instance, i) => ({
    ...instance,
    label: instance.podName ?? instance.uri ?? instance.instanceId,
    points: tracks[i] ?? [],
    share: (calls[i] ?? 0) / total,
    isSlow: (instance.latencyMs ?? 0) > 3 * usualMs + 10,
  }));
  return rows.sort((a, b) => a.label.localeCompare(b.label));
}

/** The plots of a column share one scale, so that pods can be compared by eye. */
function podColumns(rows: readonly PodRow[]): Column<PodRow>[] {
  const plotOf = (measure: keyof Point, label: string) => {
    const values = (row: PodRow): number[] => row.points.map((point) => point[measure]);
    const max = Math.max(...rows.flatMap(values));
    return (row: PodRow): View =>
      plot(values(row), { label: `${label} of ${row.label}`, max, tone: row.isSlow ? 'warn' : undefined });
  };
  return [
    { title: 'Pod', class: 'pod', cell: podCell },
    { title: 'State', cell: ({ state }) => badge(toneOfState(state), state) },
    { title: 'Share', class: 'pod-share', cell: ({ share }) => shareBar(share) },
    {
      title: 'Calls/s',
      class: 'number optional',
      cell: ({ points }) => formatNumber(points.at(-1)?.callsPerSecond ?? 0),
    },
    { title: '', class: 'pod-plot optional', cell: plotOf('callsPerSecond', 'Calls a second') },
    { title: 'Latency', class: 'number pod-latency', cell: latencyCell },
    { title: '', class: 'pod-plot optional', cell: plotOf('latencyMs', 'Latency') },
    { title: 'In flight', class: 'number optional', cell: ({ inFlight }) => inFlight },
    {
      title: 'Failed',
      class: 'number optional',
      cell: ({ failures }) => h('span', { class: failures > 0 && 'bad' }, formatNumber(failures)),
    },
  ];
}

function podCell({ label, uri, namespace, zone, nodeName, metadata = {} }: PodRow): View {
  const place = Object.entries({ address: uri, namespace, zone, node: nodeName });
  return disclosure(h('code', {}, label), facts([...place, ...Object.entries(metadata)]));
}

function latencyCell({ latencyMs, isSlow }: PodRow): View {
  return h('span', { class: isSlow && 'warn' }, latencyMs === undefined ? '–' : formatDuration(latencyMs));
}

function toneOfState(state: InstanceView['state']): Tone {
  if (state === 'healthy') return 'good';
  return state === 'ejected' || state === 'stalled' || state === 'failing' ? 'bad' : 'warn';
}
