import { h, type Tag, type View } from './view.js';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export interface Column<Row> {
  readonly title: string;
  /** `number` aligns right, `wide` takes the spare width, and `optional` is hidden on a narrow screen. */
  readonly class?: string;
  cell(row: Row): View;
}

export function badge(tone: Tone, text: string): Tag {
  return h('span.badge', { class: tone }, text);
}

/** A titled box. `aside` goes beside the title. */
export function card(title: string, aside: View, ...content: View[]): Tag {
  return h('section.card', { 'aria-label': title }, h('div.card-head', {}, h('h2', {}, title), aside), content);
}

/** Cards side by side, or one below the other on a narrow screen. */
export function columns(...cards: View[]): Tag {
  return h('div.columns', {}, cards);
}

/** A headline figure. Put several in `tiles`. */
export function tile(label: string, value: View, below?: View): Tag {
  return h('div.tile', {}, h('div.muted', {}, label), h('div.figure', {}, value), below);
}

export function tiles(...content: View[]): Tag {
  return h('div.tiles', {}, content);
}

export function table<Row>(layout: readonly Column<Row>[], rows: readonly Row[]): Tag {
  const head = layout.map((column) => h('th', { class: column.class, scope: 'col' }, column.title));
  const body = rows.map((row) =>
    h(
      'tr',
      {},
      layout.map((column) => h('td', { class: column.class }, column.cell(row))),
    ),
  );
  return h('div.scroller', {}, h('table', {}, h('thead', {}, h('tr', {}, head)), h('tbody', {}, body)));
}

/** Names with their values. Those without a value are left out. */
export function facts(entries: readonly (readonly [string, View])[]): Tag {
  const known = entries.filter(([, value]) => value !== undefined && value !== false && value !== null);
  return h(
    'dl',
    {},
    known.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]),
  );
}

export function disclosure(summary: View, ...content: View[]): Tag {
  return h('details', {}, h('summary', {}, summary), content);
}

export function notice(tone: Tone, text: string): Tag {
  return h('p.notice', { class: tone }, text);
}

/** A share from 0 to 1, as a bar and a percentage. */
export function shareBar(share: number): Tag {
  const percent = `${Math.round(share * 100)}%`;
  return h(
    'div.share',
    {},
    h('div.track', {}, h('div.fill', { style: `--share: ${percent}` })),
    h('span', {}, share > 0 && share < 0.005 ? '<1%' : percent),
  );
}
