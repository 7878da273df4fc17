import { h, type Tag } from './view.js';

export interface PlotOptions {
  /** What it shows, for a screen reader and the tooltip. */
  readonly label: string;
  /** The value at the top edge. Give plots the same one to make them comparable. Unset, the highest value. */
  readonly max?: number;
  /** `accent` (the default), `warn` or `bad`. */
  readonly tone?: string;
}

/** How many values a plot has room for. */
const PLOT_LENGTH = 60;

/** `values` with one more, and without those that have left the plot. */
export function appended<T>(values: readonly T[] | undefined, value: T): T[] {
  return [...(values ?? []), value].slice(-PLOT_LENGTH);
}

/** A small plot over time, from zero, with the newest value at the right edge. */
export function plot(values: readonly number[], { label, max, tone }: PlotOptions): Tag {
  const [width, height] = [PLOT_LENGTH - 1, 100];
  const top = (max ?? Math.max(...values)) || 1;
  const left = width - (values.length - 1);
  const points = values.map(
    (value, i) => `${left + i},${(height * (1 - (0.9 * Math.min(value, top)) / top)).toFixed(1)}`,
  );
  return h(
    'svg.plot',
    { class: tone, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    h('title', {}, label),
    h('polygon', { points: `${left},${height} ${points.join(' ')} ${width},${height}` }),
    h('polyline', { points: points.join(' ') }),
  );
}
