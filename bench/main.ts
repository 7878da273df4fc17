import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

// `npm run bench -- discovery calls` runs those folders' `main.ts`; with no names, all of them.
const entryOf = (area: string): string => join(import.meta.dirname, area, 'main.js');
const areas = readdirSync(import.meta.dirname).filter((area) => existsSync(entryOf(area)));
const asked = process.argv.slice(2);
const unknown = asked.filter((area) => !areas.includes(area));
if (unknown.length > 0)
  throw new Error(`No benchmark is named ${unknown.join(', ')}. Choose from: ${areas.join(', ')}.`);

for (const area of asked.length > 0 ? asked : areas) {
  console.log(area);
  // A process for each, so that none inherits another's heap or optimised code.
  const { status } = spawnSync(process.execPath, ['--expose-gc', entryOf(area)], { stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
