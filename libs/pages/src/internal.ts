// What the dashboards share. Not public. `createPage` runs on the server, and the rest in the browser.
export { formatDuration, formatNumber } from './browser/format.js';
export { showLive } from './browser/live.js';
export { appended, plot } from './browser/plot.js';
export { h, type View } from './browser/view.js';
export {
  badge,
  card,
  type Column,
  columns,
  disclosure,
  facts,
  notice,
  shareBar,
  table,
  tile,
  tiles,
  type Tone,
} from './browser/widgets.js';
export { createPage } from './page.js';
