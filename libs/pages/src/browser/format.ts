/** A count or a rate, short: `0.4`, `12`, `3.4K`. */
export function formatNumber(value: number): string {
  return value.toLocaleString('en', {
    notation: 'compact',
    maximumFractionDigits: value < 10 || value >= 1000 ? 1 : 0,
  });
}

/** `0.4 ms`, `12 ms`, `3.4 s`, `5 min`, `2 h`, `3 d`. */
export function formatDuration(ms: number): string {
  const units = [
    ['d', 86_400_000],
    ['h', 3_600_000],
    ['min', 60_000],
    ['s', 1000],
  ] as const;
  const [unit, size] = units.find(([, least]) => ms >= least) ?? ['ms', 1];
  return `${formatNumber(Math.max(0, ms) / size)} ${unit}`;
}
