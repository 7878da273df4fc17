import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type ConfigDocument, EXTENSIONS, splitFileName } from '../formats/documents.js';
import type { SourceText } from '../formats/source-text.js';
import { DocumentCache } from './document-cache.js';
import { isAbsence, readText, unreadable } from './read-text.js';

/** The app's working folder. Paths are relative to it. */
export interface WorkingFolder {
  readonly path: string;
  namesIn(folder: string): string[];
  read(file: string): SourceText | undefined;
}

export function folderOnDisk(path: string): WorkingFolder {
  return {
    path,
    namesIn(folder) {
      try {
        return readdirSync(join(path, folder));
      } catch (cause) {
        if (isAbsence(cause)) return [];
        throw unreadable(join(path, folder), cause);
      }
    },
    read(file) {
      const text = readText(join(path, file));
      return text === undefined ? undefined : { name: relative(path, join(path, file)), text };
    },
  };
}

const FOLDERS = ['.', 'config'];

/** `application[-PROFILE].*` in the working folder and its `config/`, and `.env` in the former. */
export class LocalFiles {
  readonly folders: readonly string[];
  readonly #cache = new DocumentCache();

  constructor(private readonly folder: WorkingFolder) {
    this.folders = FOLDERS.map((name) => join(folder.path, name));
  }

  /** The documents of `stem.*`, lowest first, as the files are now. */
  read(stem: string): ConfigDocument[] {
    return FOLDERS.flatMap((folder) => {
      const files = this.folder.namesIn(folder).map((name) => ({ name, ...splitFileName(name) }));
      return EXTENSIONS.filter((extension) => extension !== 'env').flatMap((extension) =>
        files
          .filter((file) => file.stem === stem && file.extension === extension)
          .flatMap(({ name }) => this.#parse(join(folder, name), extension)),
      );
    });
  }

  dotenv(): ConfigDocument[] {
    return this.#parse('.env', 'env');
  }

  #parse(file: string, extension: string): ConfigDocument[] {
    const source = this.folder.read(file);
    return source ? this.#cache.parse({ ...source, masked: extension === 'env' }, extension) : [];
  }
}
