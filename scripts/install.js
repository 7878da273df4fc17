// Plain JavaScript, since it runs before there is a compiler. Installs the lock's packages unless they are all there.
// An argument names another folder with a lock, such as test/nest-11.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..', process.argv[2] ?? '');
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));

function isSatisfied([folder, { version, optional }]) {
  if (!existsSync(join(root, folder, 'package.json'))) return optional === true;
  return readJson(folder, 'package.json').version === version;
}

const locked = Object.entries(readJson('package-lock.json').packages).filter(([folder]) => folder !== '');
if (!locked.every(isSatisfied)) {
  console.log('Installing the dependencies...');
  // No dependency needs an install script, and our own `prepare` would only build twice.
  const command = 'npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error';
  process.exitCode = spawnSync(command, { cwd: root, stdio: 'inherit', shell: true }).status ?? 1;
}
