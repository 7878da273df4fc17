import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { codeProblems, errorIndex } from './error-index.js';
import { exampleProblems } from './examples.js';
import { linkProblems } from './links.js';
import { ratioChart } from './ratio-chart.js';
import { settingsReference } from './settings-reference.js';

// `npm run docs` writes the generated parts of the manual. With `--check` it only says whether they are current.
// Either way it checks the examples, the links, and that every error code is explained.
const root = join(import.meta.dirname, '../../..');
const read = (path: string): string => readFileSync(join(root, path), 'utf8');
const namesIn = (folder: string, pattern: RegExp): string[] =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .sort();
const problems: string[] = [];

async function generate(path: string, text: string): Promise<void> {
  const options = { ...(await resolveConfig(join(root, path))), parser: 'markdown' };
  const formatted = path.endsWith('.md') ? await format(text, options) : text;
  if (!process.argv.includes('--check')) writeFileSync(join(root, path), formatted);
  else if (read(path) !== formatted) problems.push(`${path} is out of date: run npm run docs`);
}

const errors = errorIndex(new Map(namesIn('docs', /\.md$/).map((name) => [name, read(`docs/${name}`)])));
await generate('docs/settings.md', await settingsReference(join(root, 'dist/libs')));
await generate(
  'docs/troubleshooting.md',
  read('docs/troubleshooting.md').replace(/^\| Code [^]*/m, () => errors.text),
);

await generate('docs/images/ratios.svg', ratioChart(read('docs/performance.md')));

const UNION = 'core/src/error-code.ts';
const sources = namesIn('libs', /\/src\/.*(?<!\.spec)\.ts$/).filter((name) => name !== UNION);
problems.push(
  ...codeProblems(
    read(`libs/${UNION}`),
    sources.map((name) => read(`libs/${name}`)),
    errors.codes,
  ),
);
const pages = new Map(
  ['README.md', 'CONTRIBUTING.md', ...namesIn('docs', /\.md$/).map((name) => `docs/${name}`)].map((path) => [
    path,
    read(path),
  ]),
);
problems.push(...linkProblems(root, pages), ...exampleProblems(root, pages));

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
