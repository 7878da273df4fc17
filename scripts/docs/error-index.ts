import { table } from './settings-reference.js';

/** The table of docs/troubleshooting.md: the rows under each page's "Errors", by code. */
export function errorIndex(pages: ReadonlyMap<string, string>): { text: string; codes: Set<string> } {
  const rows = [...pages].flatMap(([page, text]) => {
    const errors = text.split(/^## Errors$/m)[1] ?? '';
    return Array.from(
      errors.matchAll(/^\| `([A-Z_\d]+)` +\| (.*?) +\| (.*?) +\|$/gm),
      ([, code = '', cause = '', remedy = '']) => ({ code, page, cause, remedy }),
    );
  });
  rows.sort((a, b) => a.code.localeCompare(b.code, 'en'));
  const cells = rows.map(({ code, page, cause, remedy }) => [`[\`${code}\`](${page}#errors)`, cause, remedy]);
  return { text: table(['Code', 'Cause', 'Remedy'], cells), codes: new Set(rows.map(({ code }) => code)) };
}

/** Where the `ErrorCode` union, the sources that raise errors and the pages that explain them disagree. */
export function codeProblems(union: string, sources: readonly string[], explained: ReadonlySet<string>): string[] {
  const declared = Array.from(union.matchAll(/\| '([A-Z_\d]+)'/g), ([, code = '']) => code);
  const isRaised = (code: string): boolean => sources.some((source) => source.includes(`'${code}'`));
  return [
    ...declared.filter((code) => !explained.has(code)).map((code) => `no page lists ${code} under "## Errors"`),
    ...declared.filter((code) => !isRaised(code)).map((code) => `nothing raises ${code}: take it out of ErrorCode`),
    ...[...explained]
      .filter((code) => !declared.includes(code))
      .map((code) => `a page lists ${code}, which is no ErrorCode`),
  ];
}
