import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { folderWith, type ProcessInput } from './app.js';
import { childEnv } from './process.js';

const ROOT = resolve(import.meta.dirname, '../..');
export const ORDERS_MODULE = resolve(ROOT, 'dist/test/cluster/fixtures/orders.module.js');
export const ADOPTED_MODULE = resolve(ROOT, 'dist/test/cluster/fixtures/adopted.module.js');

/** Runs the built command line in a folder that holds `files`. */
export function cli(args: string[], { env, files, input }: ProcessInput & { input?: string } = {}) {
  const options = { cwd: folderWith(files), env: childEnv(env), timeout: 90_000 };
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((done) =>
    execFile(process.execPath, [resolve(ROOT, 'dist/esm/cli/src/main.js'), ...args], options, (error, stdout, stderr) =>
      done({ code: error ? error.code : 0, stdout, stderr }),
    ).stdin?.end(input),
  );
}

/** Read as kubectl reads them. */
export function objectsIn(yaml: string): any[] {
  return parseAllDocuments(yaml, { version: '1.1' }).map((document) => document.toJS());
}

/** The number of the first line that holds `text`. */
export function lineOf(input: string, text: string): number {
  return input.split('\n').findIndex((line) => line.includes(text)) + 1;
}
