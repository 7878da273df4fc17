import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe } from '@jest/globals';

/** The path of a program on the PATH. */
export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** `describe`, unless something is `lacking`: then its tests are skipped, and the run's summary says why. */
export function describeUnless(lacking: string | false | undefined, title: string, body: () => void): void {
  if (lacking) describe.skip(`${title} [needs ${lacking}]`, body);
  else describe(title, body);
}

/** Tests that need a program which `.ci/run` installs, such as `chromium`. The body gets its path. */
export function describeWithProgram(name: string, title: string, body: (path: string) => void): void {
  const path = findProgram(name);
  describeUnless(path === undefined && `${name} on the PATH`, title, () => body(path ?? name));
}
