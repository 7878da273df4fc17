import {
  appended,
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
import { applicationCard, changesCard, peersCard } from './cards.js';
import { DATA_NAME } from './data-name.js';

function showRegistry(): Promise<void> {
  let previous: DashboardData | undefined;
  let rates: number[] = [];
  return showLive<DashboardData>({
    source: DATA_NAME,
    intervalMs: 1000,
    view: (data) => {
      // Another process, after a restart or behind a balancer, has a counter of its own.
      rates = previous?.startedAt === data.startedAt ? appended(rates, heartbeatRate(previous, data)) : [];
      previous = data;
      const uptime = h('span', {}, `up ${formatDuration(data.now - data.startedAt)}`);
      const summary = [uptime, data.isOpen && badge('warn', 'open to anyone')];
      return { title: 'Eureka registry', summary, content: contentOf(data, rates) };
    },
  });
}

function heartbeatRate(before: DashboardData, after: DashboardData): number {
  const seconds = (after.now - before.now) / 1000;
  return seconds > 0 ? (after.totals.heartbeats - before.totals.heartbeats) / seconds : 0;
}

function contentOf(data: DashboardData, rates: readonly number[]): View {
  const { applications, totals } = data;
  const omitted = totals.applications - applications.length;
  return [
    notices(data),
    headlines(data, rates),
    columns(peersCard(data), changesCard(data)),
    applications.map(applicationCard),
    applications.length === 0 && card('Applications', undefined, h('p.muted', {}, 'Nothing has registered yet.')),
    omitted > 0 && notice('plain', `${omitted} more applications are left out. They are all in /eureka/apps.`),
  ];
}

function notices({ isFilling, preservation, totals, bridgeFailure }: DashboardData): View {
  const loss = `${totals.overdue} of ${totals.leases} leases are overdue`;
  return [
    isFilling && notice('warn', 'The registry is still filling, and serves no lists yet.'),
    preservation.isActive && notice('bad', `Self-preservation is on: ${loss}, so expired instances stay listed.`),
    bridgeFailure !== undefined && notice('warn', `The bridge cannot list Services: ${bridgeFailure}`),
  ];
}

function headlines({ totals, preservation }: DashboardData, rates: readonly number[]): View {
  const below = (text: string): View => h('div.muted', {}, text);
  const rate = rates.at(-1);
  const limit = preservation.isEnabled
    ? `eviction waits above ${preservation.toleratedLoss}`
    : 'self-preservation is off';
  return tiles(
    tile('Applications', formatNumber(totals.applications)),
    tile('Instances', formatNumber(totals.instances), below(`${totals.instances - totals.leases} from Kubernetes`)),
    tile('Overdue leases', formatNumber(totals.overdue), below(limit)),
    tile('Heartbeats a second', rate === undefined ? '–' : formatNumber(rate), plot(rates, { label: 'Heartbeats' })),
  );
}

void showRegistry();
