import { spawn } from 'node:child_process';
import { pause } from 'nest-cloud-kubernetes/core/internal';
import type { Stage } from './stage.js';
import { call } from './steps.js';

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' };

/** Says what to try, opens the dashboard, and keeps a few calls going for it to show, until `signal`. */
export async function stayUp(stage: Stage, signal: AbortSignal): Promise<void> {
  const { api, consumerUrl, managementUrl } = stage;
  const dashboard = `${managementUrl}/dashboard`;
  console.log(`
Try:
  curl ${consumerUrl}/message/send/hello
  curl ${consumerUrl}/service
  curl '${consumerUrl}/instance?name=provider'
  curl ${managementUrl}/health
  curl -X PATCH -H 'content-type: application/merge-patch+json' -d '{"data":{"greeting.text":"Ahoy"}}' \\
    ${api.url}/api/v1/namespaces/${api.namespace}/configmaps/provider

The dashboard: ${dashboard}
Ctrl-C stops everything.`);
  openInBrowser(dashboard);
  while (!signal.aborted) {
    await call(stage).catch((error: unknown) => signal.aborted || console.error(String(error)));
    await pause(200, signal);
  }
}

/** `BROWSER` names the program, or is `none`. Where there is no browser, the printed address must do. */
function openInBrowser(url: string): void {
  const opener = process.env.BROWSER || (OPENERS[process.platform] ?? 'xdg-open');
  if (opener === 'none') return;
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
