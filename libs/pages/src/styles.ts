/** The look of every page: light and dark by the reader's setting, and one column on a narrow screen. */
export const STYLES = `
:root {
  color-scheme: light dark;
  --page: #f4f5f8; --card: #fff; --line: #e2e5ec; --text: #1a1f2b; --muted: #5d6678;
  --accent: #2f62d9; --good: #14733f; --warn: #9a5b00; --bad: #c22739;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1218; --card: #181c25; --line: #2a303d; --text: #e6e9f0; --muted: #98a1b3;
    --accent: #7aa5ff; --good: #5bd08f; --warn: #f0b650; --bad: #ff808c;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 1240px; margin: 0 auto; padding: 20px 24px 32px;
  background: var(--page); color: var(--text);
  font: 14px/1.45 system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif;
  font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
}
a { color: var(--accent); }
code { font: 12.5px var(--mono); }
h1 { margin: 0; font-size: 22px; letter-spacing: -0.01em; }
h2 { margin: 0; font-size: 16px; }
header { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 14px; margin-bottom: 18px; }
.summary { display: flex; flex: 1; flex-wrap: wrap; align-items: center; gap: 6px 8px; color: var(--muted); }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 14px; }
main.outdated { opacity: 0.55; }
.muted { color: var(--muted); }
.plain { --tone: var(--muted); } .good { --tone: var(--good); } .warn { --tone: var(--warn); } .bad { --tone: var(--bad); }
span.warn, span.bad { color: var(--tone); }

.card, .tile { min-width: 0; padding: 14px 18px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
.card-head { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 10px; margin-bottom: 10px; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); gap: 14px; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 14px; }
.figure { font-size: 24px; font-weight: 600; }
.badge, .notice { color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, transparent); }
.badge { display: inline-block; max-width: 100%; padding: 1px 9px; border-radius: 10px; font-size: 12px; font-weight: 600; }
td > .badge { white-space: nowrap; }
.notice { margin: 8px 0; padding: 8px 12px; border-radius: 6px; }

.scroller { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th { color: var(--muted); font-size: 12px; font-weight: 500; text-align: left; white-space: nowrap; }
th, td { padding: 7px 10px; }
td { border-top: 1px solid var(--line); }
tr > :first-child { padding-left: 0; }
tr > :last-child { padding-right: 0; }
td:has(details[open]) ~ td { vertical-align: top; }
.number { text-align: right; white-space: nowrap; }
.wide { width: 100%; }
dl { display: grid; grid-template-columns: fit-content(45%) minmax(0, 1fr); gap: 4px 18px; margin: 6px 0; }
dt { color: var(--muted); }
dd { margin: 0; }
summary { cursor: pointer; }
summary::marker { color: var(--muted); }

.share { display: flex; align-items: center; gap: 8px; }
.share span { width: 4.5ch; text-align: right; white-space: nowrap; }
.track { flex: 1; min-width: 24px; height: 8px; overflow: hidden; background: var(--line); border-radius: 4px; }
.fill { width: var(--share); height: 100%; background: var(--accent); }
.plot { display: block; width: 100%; min-width: 90px; height: 28px; color: var(--tone, var(--accent)); overflow: visible; border-bottom: 1px solid var(--line); }
.tile .plot { height: 36px; }
.plot polygon { fill: currentColor; opacity: 0.13; }
.plot polyline { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round; vector-effect: non-scaling-stroke; }

@media (max-width: 760px) {
  body { padding: 14px 10px; }
  header h1 { flex: 1; }
  .summary { order: 1; flex-basis: 100%; }
  .card, .tile { padding: 12px; }
  th, td { padding: 7px 5px; }
  .optional { display: none; }
  .tile:last-child:nth-child(odd) { grid-column: 1 / -1; }
  td dl { display: block; font-size: 12px; }
}
`;
