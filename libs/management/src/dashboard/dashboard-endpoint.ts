import { createPage } from 'nest-cloud-kubernetes/pages/internal';
import { type Endpoint, json, NOT_FOUND, type Side } from '../exchange.js';
import type { Layout } from '../layout.js';
import type { Subject } from '../subject.js';
import { dashboardData, type HealthView } from './dashboard-data.js';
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
export function dashboardEndpoint(subject: Subject, health: Endpoint, layout: Layout): Endpoint {
  const { html, headers } = createPage({ title: 'Dashboard', script: SCRIPT, styles: STYLES });
  const recentHealth = recent(health);
  return {
    method: 'GET',
    takesSelector: true,
    answer: async ({ selector, side }) => {
      if (selector === undefined) return { status: 200, type: 'text/html', body: html, headers };
      if (selector !== 'data') return NOT_FOUND;
      const showsValues = layout.shows(subject.settings.endpoint.env.showValues, side);
      return json(dashboardData(subject, await recentHealth(side), showsValues));
    },
  };
}

/** What `/health` would show to the same reader. The page is served on one port only, so one answer is kept. */
function recent(health: Endpoint): (side: Side) => Promise<HealthView> {
  const ask = async (side: Side): Promise<HealthView> => {
    const { body } = await health.answer({ side, selector: undefined, accept: undefined });
    const { status, details } = JSON.parse(body.toString()) as HealthView;
    return { status, details };
  };
  let latest: { readonly at: number; readonly view: Promise<HealthView> } | undefined;
  return (side) => {
    if (!latest || performance.now() - latest.at > HEALTH_MAX_AGE_MS)
      latest = { at: performance.now(), view: ask(side) };
    return latest.view;
  };
}
