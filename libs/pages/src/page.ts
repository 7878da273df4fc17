import { createHash } from 'node:crypto';
import * as format from './browser/format.js';
import * as live from './browser/live.js';
import * as plot from './browser/plot.js';
import * as render from './browser/render.js';
import * as view from './browser/view.js';
import * as widgets from './browser/widgets.js';
import { STYLES } from './styles.js';

/**
 * A module that runs in the browser, from `import * as`. Its script is the source text of its exports. So it must
 * export everything that it declares, declare only functions and classes, and import only other browser modules' names,
 * unrenamed. In return browser code is checked like any other, and needs no bundler and no file at run time.
 */
export type BrowserModule = Readonly<Record<string, { readonly name: string; toString(): string }>>;

export interface PageDefinition {
  readonly title: string;
  /** The page's own modules. The shared ones are always there. */
  readonly modules: readonly BrowserModule[];
  /** An export of one of them, called when the page loads. */
  readonly main: () => unknown;
  /** CSS to add to the shared styles. */
  readonly styles?: string;
}

export interface Page {
  readonly html: string;
  /** To send with it: the content type, and a policy that lets only its own script and styles run. */
  readonly headers: Readonly<Record<string, string>>;
}

/** One self-contained HTML page. It holds no data: its script fetches that. */
export function createPage({ title, modules, main, styles = '' }: PageDefinition): Page {
  const script = scriptOf([format, live, plot, render, view, widgets, ...modules], main);
  const css = STYLES + styles;
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`)}</title>
<link rel="icon" href="data:,">
<style>${css}</style>
<script type="module">${script}</script>
</head>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>`;
  return {
    html,
    headers: {
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': policyFor(script, css),
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
    },
  };
}

function scriptOf(modules: readonly BrowserModule[], main: () => unknown): string {
  const declarations = modules.flatMap((module) => Object.values(module)).map((member) => member.toString());
  // A parser reads CRLF as LF before it takes the hash.
  return [...declarations, `${main.name}();`].join('\n').replaceAll('\r\n', '\n');
}

function policyFor(script: string, css: string): string {
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  return [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(css)}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
}
