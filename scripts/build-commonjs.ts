import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';

// Node always gets the ES modules, by `require` too (the `module-sync` condition), so a process never holds two
// copies of a provider's token. This copy is for jest in a CommonJS app, which cannot load ES modules at all.
const source = join(import.meta.dirname, '../libs');
const target = join(import.meta.dirname, '../commonjs');
const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2023, esModuleInterop: true };

rmSync(target, { recursive: true, force: true });
for (const name of readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'))) {
  const [from, to] = [join(source, name), join(target, name)];
  // Whatever a module finds beside itself is beside the original.
  const original = `require('node:path').join(__dirname, ${JSON.stringify(relative(dirname(to), from))})`;
  const text = readFileSync(from, 'utf8').replaceAll(
    'import.meta.url',
    `require('node:url').pathToFileURL(${original}).href`,
  );
  if (text.includes('import.meta')) throw new Error(`${name} uses more of import.meta than its url.`);
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from.replace(/js$/, 'd.ts'), to.replace(/js$/, 'd.ts'));
  writeFileSync(to, ts.transpileModule(text, { compilerOptions }).outputText);
}
writeFileSync(join(target, 'package.json'), '{ "type": "commonjs" }\n');
