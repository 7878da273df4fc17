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
      const { files, volumes } = listFiles(path);
      const contents = new Map(files.map(({ key, file }) => [key, readFileSync(file)]));
      if ([...volumes].every(([folder, version]) => currentVersion(folder) === version)) return contents;
      throw Object.assign(new Error('it keeps changing'), { code: 'ENOENT' });
    } catch (error) {
      if (error instanceof NestCloudError) throw error;
      if (!isAbsence(error) || attempt === MAX_ATTEMPTS) throw unreadable(path, error);
    }
  }
}

export interface Listing {
  readonly files: MountedFile[];
  /** Each of the kubelet's volumes, with the folder that held its files. One may be mounted below another. */
  readonly volumes: Map<string, string>;
}

/** Sorted. Links are followed, and the kubelet's own `..` entries are left out. */
export function listFiles(root: string): Listing {
  const volumes = new Map<string, string>();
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
    const version = currentVersion(file);
    const children = new Map(readdirSync(version).map((name) => [name, join(version, name)]));
    if (version !== file) {
      volumes.set(file, version);
      // The volume's own files are links into `..data`. Anything else is mounted on top of it.
      for (const entry of readdirSync(file, { withFileTypes: true }))
        if (!entry.isSymbolicLink()) children.set(entry.name, join(file, entry.name));
    }
    for (const [name, child] of [...children].sort(([a], [b]) => (a < b ? -1 : 1)))
      if (!name.startsWith('..')) visit(child, [...parts, name]);
  };
  visit(root, []);
  return { files, volumes };
}

function currentVersion(path: string): string {
  try {
    return realpathSync(join(path, '..data'));
  } catch (error) {
    if (isAbsence(error)) return path;
    throw error;
  }
}
