import {
  badge,
  card,
  type Column,
  disclosure,
  facts,
  formatDuration,
  h,
  notice,
  table,
  type Tone,
  type View,
} from 'nest-cloud-kubernetes/pages/internal';
import type { PropertyView } from '../../endpoints/env.js';
import type { Component, ConfigView, HealthView } from '../dashboard-data.js';

export function healthCard({ status, details }: HealthView): View {
  const rows = Object.entries(details).map(([name, component]) => indicatorRow(name, component));
  return card('Health', badge(toneOfHealth(status), status.replace('_', ' ')), rows);
}

function indicatorRow(name: string, { status, ...details }: Component): View {
  const line = [h('span', {}, name), badge(toneOfHealth(status), status)];
  const entries = Object.entries(details).map(
    ([key, value]) => [key, typeof value === 'string' ? value : JSON.stringify(value)] as const,
  );
  return h('div.indicator', {}, entries.length > 0 ? disclosure(line, facts(entries)) : line);
}

function toneOfHealth(status: string): Tone {
  if (status === 'ok' || status === 'up') return 'good';
  return status === 'error' || status === 'down' ? 'bad' : 'warn';
}

export function configCard({ sources, stale, refusal, lastReload, properties, omitted }: ConfigView): View {
  const changed = new Set(lastReload?.keys);
  const layout: Column<PropertyView>[] = [
    { title: 'Key', cell: ({ key }) => [h('code', {}, key), ' ', changed.has(key) && badge('warn', 'changed')] },
    { title: 'Value', cell: ({ value }) => h('code', {}, value) },
    { title: 'From', cell: originCell },
  ];
  const reloaded = lastReload ? `reloaded ${formatDuration(lastReload.agoMs)} ago` : 'not reloaded yet';
  return card(
    'Configuration',
    [h('span.muted', {}, reloaded), stale && badge('warn', 'stale')],
    refusal && notice('bad', refusal),
    properties.length > 0 && h('div.settings', {}, table(layout, properties)),
    omitted > 0 && notice('plain', `${omitted} more keys are left out.`),
    disclosure(
      h('span.muted', {}, 'Sources, from lowest to highest'),
      h(
        'ol',
        {},
        sources.map((source) => h('li', {}, source)),
      ),
    ),
  );
}

function originCell({ source, line, overrides }: PropertyView): View {
  const title = overrides.length > 0 && `Overrides ${overrides.map((place) => place.source).join(', ')}`;
  return h('span.muted', { title }, source, line !== undefined && `:${line}`);
}
