import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The relative links that lead to no file, or to no heading. */
export function linkProblems(root: string, pages: ReadonlyMap<string, string>): string[] {
  return [...pages].flatMap(([page, text]) =>
    Array.from(text.replace(/^```[^]*?^```$/gm, '').matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)).flatMap(
      ([link, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        const isSound =
          existsSync(join(root, target)) && (!anchor || anchorsOf(pages.get(target) ?? '').includes(anchor));
        return isSound ? [] : [`${page}: the link ${link.slice(1)} leads nowhere`];
      },
    ),
  );
}

function anchorsOf(text: string): string[] {
  return Array.from(text.matchAll(/^#+ (.*)$/gm), ([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}
