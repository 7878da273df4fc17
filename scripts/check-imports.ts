import { readdirSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { importProblems } from './import-rules.js';

const sources = readdirSync('libs', { recursive: true, encoding: 'utf8' })
  .map((path) => `libs/${path.replaceAll(sep, '/')}`)
  .filter((path) => /^libs\/[^/]+\/src\/.*(?<!\.spec)\.ts$/.test(path));
const problems = sources.flatMap((path) => importProblems(path, readFileSync(path, 'utf8')));

for (const problem of problems) console.error(problem);
console.log(`Checked the imports of ${sources.length} files: ${problems.length} wrong.`);
process.exitCode = problems.length > 0 ? 1 : 0;
