import {
  badge,
  card,
  columns,
  formatDuration,
  formatNumber,
  h,
  notice,
  plot,
  showLive,
  tile,
  tiles,
  type View,
} from 'nest-cloud-kubernetes/pages/internal';
import type { DashboardData } from '../dashboard-data.js';
import { configCard, healthCard } from './cards.js';
import { type Point, TrafficHistory } from './history.js';
import { serviceCard } from './service-card.js';

function showDashboard(): Promise<void> {
  const history = new TrafficHistory();
  return showLive<DashboardData>({
    source: 'data',
    intervalMs: 1000,
    view: (data) => {
      history.add(data);
      return { title: data.name ?? 'Application', summary: summaryOf(data), content: contentOf(data, history) };
    },
  });
}

function summaryOf({ version, pod, profiles, uptimeMs }: DashboardData): View {
  const place = pod.inside ? `${pod.namespace}/${pod.podName}` : 'outside a pod';
  return [
    h('span', {}, [version, place, `up ${formatDuration(uptimeMs)}`].filter(Boolean).join(' · ')),
    profiles.map((profile) => badge('plain', `profile: ${profile}`)),
  ];
}

function contentOf(data: DashboardData, history: TrafficHistory): View {
  const { services, omittedServices, leader } = data;
  return [
    tiles(stateTile(data), trafficTiles(history.overall), leader && leaderTile(leader)),
    services.map((service) => serviceCard(service, history)),
    services.length === 0 &&
      card('Services', undefined, h('p.muted', {}, 'A service shows here once the app has called it or looked it up.')),
    omittedServices > 0 && notice('plain', `${omittedServices} more services are left out.`),
    columns(configCard(data.config), healthCard(data.health)),
  ];
}

function stateTile({ availability: { phase, live, ready } }: DashboardData): View {
  const probes = [
    badge(live ? 'good' : 'bad', live ? 'live' : 'broken'),
    badge(ready ? 'good' : 'warn', ready ? 'ready' : 'not ready'),
  ];
  return tile('State', phase, h('div.badges', {}, probes));
}

function trafficTiles(points: readonly Point[]): View {
  const trend = (label: string, measure: keyof Point, format: (value: number) => string, tone?: string): View => {
    const values = points.map((point) => point[measure]);
    const latest = values.at(-1);
    return tile(label, latest === undefined ? '–' : format(latest), plot(values, { label, tone }));
  };
  return [
    trend('Calls a second', 'callsPerSecond', formatNumber),
    trend('Mean latency', 'latencyMs', formatDuration),
    trend(
      'Failures a second',
      'failuresPerSecond',
      formatNumber,
      points.some((point) => point.failuresPerSecond > 0) ? 'bad' : undefined,
    ),
  ];
}

function leaderTile({ lease, leaderId, isLeader }: NonNullable<DashboardData['leader']>): View {
  const other = leaderId ? 'another' : 'nobody';
  return tile(`Leader of ${lease}`, isLeader ? 'this one' : other, h('code.muted', {}, leaderId));
}

void showDashboard();
