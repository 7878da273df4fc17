import { join } from 'node:path';
import ts from 'typescript';

/** Type-checks each `ts` block as a module of its own, against the built package. Gives the errors. */
export function exampleProblems(root: string, pages: ReadonlyMap<string, string>): string[] {
  const examples = new Map<string, string>();
  for (const [page, text] of pages) {
    for (const { 1: code = '', index } of text.matchAll(/^```ts\n([^]*?)^```$/gm)) {
      // Padded, so that an error's line is the page's.
      const line = text.slice(0, index).split('\n').length;
      examples.set(join(root, `${page}.${line}.ts`), `${'\n'.repeat(line)}${code}\nexport {};`);
    }
  }
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), (path) => ts.sys.readFile(path));
  const { options } = ts.convertCompilerOptionsFromJson(
    { ...config.compilerOptions, noEmit: true, declaration: false, paths: {}, outDir: undefined },
    root,
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => examples.get(path) ?? ts.sys.readFile(path);
  const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram([...examples.keys()], options, host));
  return diagnostics.map((diagnostic) => ts.formatDiagnostic(diagnostic, host).trim());
}
