import type { DomDocument } from './dom.js';
import { render } from './render.js';
import { h, type View } from './view.js';
import { badge } from './widgets.js';

declare const document: DomDocument;

export interface LivePage<Data> {
  /** Where the JSON is, below the page's own path, so that the page works behind any proxy or base path. */
  readonly source: string;
  readonly intervalMs: number;
  /** Called once for each answer, so it may keep a history. */
  view(data: Data): { readonly title: string; readonly summary?: View; readonly content: View };
}

/** Polls and shows the page for as long as it is open. While the server is out of reach, the last view stays, and says so. */
export async function showLive<Data>(page: LivePage<Data>): Promise<void> {
  const { origin, pathname } = document.location;
  const url = `${origin}${pathname.replace(/\/$/, '')}/${page.source}`;
  let shown: ReturnType<LivePage<Data>['view']> | undefined;
  for (;;) {
    let problem: string | undefined;
    try {
      if (!document.hidden || !shown) shown = page.view(await fetchJson<Data>(url));
    } catch (error) {
      problem = (error as Error).message;
    }
    const connection = problem === undefined ? badge('good', 'live') : badge('bad', `not updating: ${problem}`);
    render(document.body, [
      h(
        'header',
        {},
        h('h1', {}, shown?.title),
        h('div.summary', {}, shown?.summary),
        h('div', { role: 'status' }, connection),
      ),
      h('main', { class: problem !== undefined && 'outdated' }, shown?.content),
    ]);
    await new Promise((resolve) => setTimeout(resolve, page.intervalMs));
  }
}

async function fetchJson<Data>(url: string): Promise<Data> {
  const response = await fetch(url, { headers: { accept: 'application/json' }, signal: AbortSignal.timeout(10_000) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return (await response.json()) as Data;
}
