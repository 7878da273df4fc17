import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { isAbsence, LIMITS, unreadable } from 'nest-cloud-kubernetes/environment/internal';

export interface MountedFile {
  /** Its path below the mount, with dots for slashes. */
  readonly key: string;
  readonly file: string;
  readonly stats: Stats;
}

const MAX_FILES = 10_000;
const MAX_DEPTH = 8;
const MAX_ATTEMPTS = 3;

/**
 * The contents of a file or a folder by key, all of one version; `undefined` if there is no such path. The kubelet
 * writes a new folder, points `..data` at it and deletes the old one, at any moment.
 */
export function readMount(path: string): Map<string, Buffer> | undefined {
  for (let attempt = 1; ; attempt++) {
    try {
      if (!statSync(path, { throwIfNoEntry: false })) return undefined;
      const version = currentVersion(path);
      const contents = new Map(listFiles(version).map(({ key, file }) => [key, readFileSync(file)]));
      if (currentVersion(path) === version) return contents;
      throw Object.assign(new Error('it keeps changing'), { code: 'ENOENT' });
    } catch (error) {
      if (error instanceof NestCloudError) throw error;
      if (!isAbsence(error) || attempt === MAX_ATTEMPTS) throw unreadable(path, error);
    }
  }
}

/** Sorted. Links are followed, and the kubelet's own `..` entries are left out. */
export function listFiles(root: string): MountedFile[] {
  const files: MountedFile[] = [];
  let visited = 0;
  let bytes = 0;
  const visit = (file: string, parts: readonly string[]): void => {
    const stats = statSync(file, { throwIfNoEntry: parts.length === 0 });
    if (
      ++visited > MAX_FILES ||
      parts.length > MAX_DEPTH ||
      (bytes += stats?.isFile() ? stats.size : 0) > LIMITS.fileBytes
    ) {
      const limits = `${MAX_FILES} files, ${MAX_DEPTH} levels or ${LIMITS.fileBytes} bytes`;
      throw new NestCloudError(
        'CONFIG_LIMIT',
        `${root} holds more than ${limits}. Name only the folder with the settings.`,
      );
    }
    if (stats?.isFile()) files.push({ key: parts.join('.') || basename(root), file, stats });
    if (!stats?.isDirectory()) return;
    for (const name of readdirSync(file).sort()) if (!name.startsWith('..')) visit(join(file, name), [...parts, name]);
  };
  visit(root, []);
  return files;
}

function currentVersion(path: string): string {
  try {
    return realpathSync(join(path, '..data'));
  } catch (error) {
    if (isAbsence(error)) return path;
    throw error;
  }
}
