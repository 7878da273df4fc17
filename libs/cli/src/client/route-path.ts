import { quote } from 'nest-cloud-kubernetes/core/internal';
import { listOf, type Node, nodeOf, textOf, Unsupported } from './document.js';

/** OpenAPI's `/jobs/{id}:cancel` in the syntax of a route. */
export function routePath(template: string): string {
  if (!template.startsWith('/') || /[?#]|\/\.\.?(\/|$)|\p{Surrogate}/u.test(template)) {
    throw new Unsupported(
      'its path is not a plain one: it lacks a leading slash, or has "?", "#" or a segment of dots',
    );
  }
  const parts = template.split(/\{([^{}]+)\}/);
  const written = parts.map((part, i) => {
    if (i % 2 === 0) return part.replace(i > 0 ? /[:*{}\\]|^\(/g : /[:*{}\\]/g, '\\$&');
    const [before, after] = [parts[i - 1]!, parts[i + 1]!];
    if (before === '') throw new Unsupported('its path has two parameters with nothing between them');
    if (part.includes('"')) throw new Unsupported(`its parameter ${quote(part)} has a quotation mark in its name`);
    const isPlain = /^[A-Za-z_]\w*$/.test(part) && /[/.-]$/.test(before) && /^([/.:-]|$)/.test(after);
    return isPlain ? `:${part}` : `:"${part}"`;
  });
  return written.join('');
}

/** The path of the first server. Its host gives way to the service. */
export function basePathOf(servers: unknown): string {
  const server: Node = nodeOf(listOf(servers)[0]);
  const url = textOf(server.url).replace(/\{([^{}]+)\}/g, (_, name: string) => {
    const value = nodeOf(nodeOf(server.variables)[name]).default;
    return typeof value === 'number' ? String(value) : textOf(value);
  });
  const path = url.replace(/^([^/]*\/\/)[^/]*/, '').replace(/^\/*/, '/');
  return routePath(new URL(`http://service${path}`).pathname).replace(/\/$/, '');
}
