import { createPage } from 'nest-cloud-kubernetes/pages/internal';
import type { EurekaNode } from '../eureka-node.js';
import type { Exchange } from '../http/exchange.js';
import { DATA_NAME } from './browser/data-name.js';
import { dashboardData } from './dashboard-data.js';
import { SCRIPT } from './script.js';

const STYLES = `
.instance { width: 32%; }
.address { width: 15%; }
.zone { width: 10%; }
.lease { width: 23%; }
.changes { max-height: 220px; overflow-y: auto; }
@media (max-width: 760px) { .instance { width: 40%; } .lease { width: 35%; } }
`;

/** What answers a GET of each of the dashboard's paths: the page, and the data that it polls. */
export function dashboardPages(node: EurekaNode): ReadonlyMap<string, (exchange: Exchange) => void> {
  if (!node.dashboard.enabled) return new Map();
  const { html, headers } = createPage({ title: 'Eureka registry', script: SCRIPT, styles: STYLES });
  const page = (exchange: Exchange): void => exchange.send(200, 'text/html', html, headers);
  const data = (exchange: Exchange): void =>
    exchange.send(200, 'application/json', JSON.stringify(dashboardData(node)), { 'cache-control': 'no-store' });
  const base = node.dashboard.path.replace(/\/$/, '');
  return new Map([
    [base, page],
    [`${base}/`, page],
    [`${base}/${DATA_NAME}`, data],
  ]);
}
