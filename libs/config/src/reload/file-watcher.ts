import { type FSWatcher, readdirSync, type Stats, statSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFiles } from '../sources/mounted-files.js';

const LOCAL_FILE = /^(application|\.env$)/;
// In the working folder, where logs and builds change all the time, only these names matter.
const LOCAL_EVENT = /^(application|\.env$|config$|\.\.data$)/;
const SETTLE_MS = 10;

/**
 * Tells when a local file or a mount has changed. It watches folders, since a watch on a file goes deaf when the
 * kubelet or an editor replaces it, and it polls as well, since events can be lost.
 */
export class FileWatcher {
  readonly #poller: NodeJS.Timeout;
  #watchers: FSWatcher[] = [];
  #settling: NodeJS.Timeout | undefined;
  #fingerprint = '';

  constructor(
    private readonly localFolders: readonly string[],
    private readonly mounts: readonly string[],
    periodMs: number,
    private readonly onChange: () => void,
  ) {
    this.#rewatch();
    this.#fingerprint = this.#takeFingerprint();
    this.#poller = setInterval(() => this.#check(), periodMs).unref();
  }

  close(): void {
    clearInterval(this.#poller);
    clearTimeout(this.#settling);
    for (const watcher of this.#watchers) watcher.close();
  }

  #check(): void {
    clearTimeout(this.#settling);
    this.#settling = undefined;
    // A folder may have appeared, or been replaced.
    this.#rewatch();
    const before = this.#fingerprint;
    this.#fingerprint = this.#takeFingerprint();
    if (this.#fingerprint !== before) this.onChange();
  }

  #rewatch(): void {
    const old = this.#watchers;
    const foldersOf = (path: string): string[] =>
      statSync(path).isFile() ? [dirname(path)] : [path, ...listFiles(path).volumes.keys()];
    const mountFolders = [...new Set(this.mounts.flatMap((path) => orElse(() => foldersOf(path), [path])))];
    this.#watchers = [
      ...this.localFolders.flatMap((folder) => this.#watch(folder, LOCAL_EVENT)),
      ...mountFolders.flatMap((folder) => this.#watch(folder, /^/)),
    ];
    for (const watcher of old) watcher.close();
  }

  #watch(folder: string, names: RegExp): FSWatcher[] {
    const onEvent = (_event: string, name: string | null): void => {
      if (name === null || names.test(name)) this.#settling ??= setTimeout(() => this.#check(), SETTLE_MS).unref();
    };
    // It may not exist yet, or the system may be out of watches. The poll covers both.
    return orElse(() => [watch(folder, { persistent: false }, onEvent).on('error', () => {})], []);
  }

  #takeFingerprint(): string {
    const stamp = (file: string, { ino, size, ctimeMs }: Stats): string => `${file} ${ino} ${size} ${ctimeMs}`;
    const local = (folder: string): string[] =>
      readdirSync(folder)
        .filter((name) => LOCAL_FILE.test(name))
        .map((name) => orElse(() => stamp(join(folder, name), statSync(join(folder, name))), ''));
    const mounted = (path: string): string[] => listFiles(path).files.map(({ file, stats }) => stamp(file, stats));
    return JSON.stringify([
      this.localFolders.map((folder) => orElse(() => local(folder), [])),
      this.mounts.map((path) => orElse(() => mounted(path), null)),
    ]);
  }
}

/** What cannot be read here is reported by the reload that follows. */
function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}
