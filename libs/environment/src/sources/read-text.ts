import { readFileSync, statSync } from 'node:fs';
import { messageOf, NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { LIMITS } from '../properties/limits.js';

/** A file's text, or `undefined` if there is no such file. */
export function readText(file: string): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) return undefined;
    if (stats.size <= LIMITS.fileBytes) return readFileSync(file, 'utf8');
  } catch (cause) {
    if (isAbsence(cause)) return undefined;
    throw unreadable(file, cause);
  }
  throw new NestCloudError(
    'CONFIG_LIMIT',
    `${file} is larger than ${LIMITS.fileBytes} bytes. Keep such data out of the settings.`,
  );
}

export function isAbsence(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

export function unreadable(path: string, cause: unknown): NestCloudError {
  return new NestCloudError(
    'CONFIG_UNREADABLE',
    `Cannot read ${path}: ${messageOf(cause)}. Let the app's user read it.`,
    { cause },
  );
}
