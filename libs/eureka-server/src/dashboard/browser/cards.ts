import {
  badge,
  card,
  type Column,
  formatDuration,
  h,
  table,
  type Tone,
  type View,
} from 'nest-cloud-kubernetes/pages/internal';
import type { ApplicationView, DashboardData, InstanceView } from '../dashboard-data.js';

function toneOf(status: string): Tone {
  if (status === 'UP' || status === 'up') return 'good';
  return status === 'DOWN' || status === 'down' ? 'bad' : 'warn';
}

export function applicationCard({ name, size, counts, instances }: ApplicationView): View {
  const layout: Column<InstanceView>[] = [
    { title: 'Instance', class: 'instance', cell: ({ id }) => h('code', {}, id) },
    { title: 'Address', class: 'address optional', cell: ({ address }) => h('code', {}, address) },
    { title: 'Zone', class: 'zone optional', cell: ({ zone }) => zone },
    { title: 'Status', cell: statusOf },
    { title: 'Lease', class: 'lease', cell: leaseOf },
  ];
  return card(
    name,
    counts.map(([status, count]) => badge(toneOf(status), `${count} ${status}`)),
    table(layout, instances),
    size > instances.length && h('p.muted', {}, `${size - instances.length} more instances are left out.`),
  );
}

function statusOf({ status, isOverridden }: InstanceView): View {
  return [badge(toneOf(status), status), isOverridden && h('span.muted', {}, ' override')];
}

function leaseOf({ lease }: InstanceView): View {
  if (!lease) return h('span.muted', {}, 'from Kubernetes');
  const wholeSeconds = (ms: number): string => (ms < 1000 ? '0 s' : formatDuration(ms - (ms % 1000)));
  const rest = lease.leftMs > 0 ? `${wholeSeconds(lease.leftMs)} left` : 'expired';
  return h('span', { class: lease.isOverdue && 'warn' }, `renewed ${wholeSeconds(lease.ageMs)} ago, ${rest}`);
}

export function peersCard({ peers, now }: DashboardData): View {
  if (peers.length === 0) return card('Peers', undefined, h('p.muted', {}, 'This node runs alone.'));
  const layout: Column<(typeof peers)[number]>[] = [
    { title: 'Peer', class: 'wide', cell: ({ url, failure }) => [h('code', {}, url), h('div.muted', {}, failure)] },
    { title: 'State', cell: ({ state }) => badge(toneOf(state), state) },
    {
      title: 'Last answer',
      class: 'number',
      cell: ({ lastContact }) => (lastContact ? `${formatDuration(now - lastContact)} ago` : 'never'),
    },
    { title: 'Waiting', class: 'number', cell: ({ waiting }) => waiting },
  ];
  return card('Peers', undefined, table(layout, peers));
}

export function changesCard({ changes, now }: DashboardData): View {
  const layout: Column<(typeof changes)[number]>[] = [
    { title: 'When', class: 'number', cell: ({ at }) => `${formatDuration(now - at)} ago` },
    { title: 'Instance', class: 'wide', cell: ({ app, id }) => [app, ' ', h('code.muted', {}, id)] },
    {
      title: 'Change',
      class: 'number',
      cell: ({ cause, status }) => (cause === 'status changed' ? `set ${status}` : cause),
    },
  ];
  const content = changes.length > 0 ? h('div.changes', {}, table(layout, changes)) : h('p.muted', {}, 'None yet.');
  return card('Recent changes', undefined, content);
}
