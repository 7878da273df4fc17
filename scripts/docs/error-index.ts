import ts from 'typescript';
import { table } from './settings-reference.js';

const CODE = /^[A-Z]+(?:_[A-Z\d]+)+$|^CLOSED$/;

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

/** The codes that a source gives to an error's constructor. */
export function codesIn(source: string): string[] {
  const codes: string[] = [];
  const visit = (node: ts.Node): void => {
    const constructs =
      ts.isNewExpression(node) || (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.SuperKeyword);
    const first = constructs ? node.arguments?.[0] : undefined;
    if (first && ts.isStringLiteral(first) && CODE.test(first.text)) codes.push(first.text);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('source.ts', source, ts.ScriptTarget.Latest));
  return codes;
}
