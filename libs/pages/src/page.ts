import { createHash } from 'node:crypto';
import { STYLES } from './styles.js';

export interface PageDefinition {
  readonly title: string;
  /** The page's browser code, from `bundle.js`. */
  readonly script: string;
  /** CSS to add to the shared styles. */
  readonly styles?: string;
}

export interface Page {
  readonly html: string;
  /** To send with it: the content type, and a policy that lets only its own script and styles run. */
  readonly headers: Readonly<Record<string, string>>;
}

/** One self-contained HTML page. It holds no data: its script fetches that. */
export function createPage({ title, script, styles = '' }: PageDefinition): Page {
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
