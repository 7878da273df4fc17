interface Row {
  readonly label: string;
  readonly ratio: number;
  readonly goal: number;
}

const [WIDTH, LABEL_WIDTH, ROW_HEIGHT, TOP] = [900, 420, 24, 44];
const [LOWEST, HIGHEST] = [0.0007, 14];
const TICKS = [0.001, 0.01, 0.1, 1, 10];

/** The rows of docs/performance.md that have a goal, as bars that start from parity on a logarithmic scale. */
export function ratioChart(page: string): string {
  const rows = page.split('\n').flatMap(rowOf);
  const height = TOP + rows.length * ROW_HEIGHT + 12;
  const ticks = TICKS.map(
    (tick) =>
      `<path d="M${x(tick)} ${TOP - 6}V${height - 8}" stroke="#ccd"/><text x="${x(tick)}" y="${TOP - 10}" text-anchor="middle">${tick}x</text>`,
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#223">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="10" y="18" font-weight="bold">Ours over the peer's: further left is better. The black mark is the goal; orange misses it.</text>`,
    ...ticks,
    ...rows.map(bar),
    '</svg>\n',
  ].join('\n');
}

function rowOf(line: string): Row[] {
  const [, what, , peer, , ratio, goal] = line.split('|').map((cell) => cell.replace(/[`*]/g, '').trim());
  return Number(goal) > 0 ? [{ label: `${what} / ${peer}`, ratio: Number(ratio), goal: Number(goal) }] : [];
}

function bar({ label, ratio, goal }: Row, index: number): string {
  const y = TOP + index * ROW_HEIGHT;
  const [from, to] = [x(Math.min(ratio, 1)), x(Math.max(ratio, 1))];
  return [
    `<text x="${LABEL_WIDTH - 10}" y="${y + 13}" text-anchor="end">${label.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`,
    `<rect x="${from}" y="${y + 2}" width="${Math.max(to - from, 1)}" height="14" fill="${ratio <= goal ? '#2f62d8' : '#d9822b'}"/>`,
    `<path d="M${x(goal)} ${y}v18" stroke="#000" stroke-width="2"/>`,
    `<text x="${WIDTH - 8}" y="${y + 13}" text-anchor="end">${ratio}x</text>`,
  ].join('');
}

function x(ratio: number): number {
  return Math.round(LABEL_WIDTH + (Math.log(ratio / LOWEST) / Math.log(HIGHEST / LOWEST)) * (WIDTH - LABEL_WIDTH - 40));
}
