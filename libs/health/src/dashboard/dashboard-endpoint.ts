import { createPage } from 'nest-cloud-kubernetes/pages/internal';
import type { HealthRegistry } from '../checks/health-registry.js';
import type { Report } from '../checks/report.js';
import { terminusBody, withSafeDetails } from '../endpoints/health-bodies.js';
import type { HealthEndpoint } from '../endpoints/health.js';
import { type Endpoint, json, NOT_FOUND } from '../management/exchange.js';
import type { Layout } from '../management/layout.js';
import type { Subject } from '../subject.js';
import { dashboardData } from './dashboard-data.js';
import { SCRIPT } from './script.js';

/** An open page must not ping the database every second. */
const HEALTH_MAX_AGE_MS = 3000;

const STYLES = `
.pod { width: 29%; }
.pod-share { width: 17%; }
.pod-plot { width: 15%; }
.badges { display: flex; flex-wrap: wrap; gap: 4px; margin-top: 8px; }
.indicator { padding: 7px 0; border-top: 1px solid var(--line); }
.indicator summary .badge, .indicator > .badge { float: right; }
.indicator > span:first-child { margin-left: 1.06em; }
.settings { max-height: 420px; overflow-y: auto; }
.pod-latency { min-width: 76px; }
@media (max-width: 760px) {
  .pod { width: 42%; }
  .pod-share { width: 30%; }
  .pod-latency { min-width: 0; }
  .settings thead { display: none; }
  .settings tr { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 12px; padding: 6px 0; border-top: 1px solid var(--line); }
  .settings td { padding: 0; border: 0; }
  .settings td:last-child { flex-basis: 100%; font-size: 12px; }
}
`;

/** `/dashboard` is the page, and `/dashboard/data` what it polls. */
export function dashboardEndpoint(
  subject: Subject,
  registry: HealthRegistry,
  health: HealthEndpoint,
  layout: Layout,
): Endpoint {
  const { html, headers } = createPage({ title: 'Dashboard', script: SCRIPT, styles: STYLES });
  const recentReport = recent(registry);
  return {
    method: 'GET',
    takesSelector: true,
    answer: async ({ selector, side }) => {
      if (selector === undefined) return { status: 200, type: 'text/html', body: html, headers };
      if (selector !== 'data') return NOT_FOUND;
      const report = await recentReport();
      const showsValues = layout.shows(subject.settings.endpoint.env.showValues, side);
      return withSafeDetails(health.depth(side), (depth) => {
        const { status, details } = terminusBody(report, depth);
        return json(dashboardData(subject, { status, details }, showsValues));
      });
    },
  };
}

function recent(registry: HealthRegistry): () => Promise<Report> {
  let latest: { readonly at: number; readonly report: Promise<Report> } | undefined;
  return () => {
    if (!latest || performance.now() - latest.at > HEALTH_MAX_AGE_MS) {
      latest = { at: performance.now(), report: Promise.resolve(registry.checkAll()) };
    }
    return latest.report;
  };
}
