// What the dashboards share. Not public. `createPage` runs on the server, and the rest in the browser.
export { formatDuration, formatNumber } from './browser/format.js';
export { type LivePage, showLive } from './browser/live.js';
export { appended, plot, type PlotOptions } from './browser/plot.js';
export { type Attributes, h, type Tag, type View } from './browser/view.js';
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
export { type BrowserModule, createPage, type Page, type PageDefinition } from './page.js';
