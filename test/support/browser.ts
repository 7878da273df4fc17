import { afterAll, beforeAll } from '@jest/globals';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterTest } from './app.js';
import { describeWithProgram } from './programs.js';

/** Without these Chromium calls its maker's hosts at every start. */
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Opens a URL until the test ends. `problems` collects script errors, policy violations and requests to other origins. */
export type OpenPage = (url: string, options?: BrowserContextOptions) => Promise<{ page: Page; problems: string[] }>;

/** Tests that share one headless Chromium. */
export function describeInBrowser(title: string, body: (open: OpenPage) => void): void {
  describeWithProgram('chromium', title, (executablePath) => {
    let browser: Browser | undefined;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: QUIET });
    }, 90_000);
    afterAll(() => browser?.close());

    body(async (url, options) => {
      const page = await browser!.newPage(options);
      afterTest(() => page.close());
      const problems: string[] = [];
      page.on('pageerror', (error) => problems.push(error.message));
      page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
      page.on(
        'request',
        (request) => new URL(request.url()).origin !== new URL(url).origin && problems.push(request.url()),
      );
      await page.goto(url);
      return { page, problems };
    });
  });
}
