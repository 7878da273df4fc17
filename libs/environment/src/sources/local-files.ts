import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type ConfigDocument, EXTENSIONS, splitFileName } from '../formats/documents.js';
import { DocumentCache } from './document-cache.js';
import { isAbsence, readText, unreadable } from './read-text.js';

/** `application[-PROFILE].*` in the working folder and its `config/`. */
export class LocalFiles {
  readonly folders: readonly string[];
  readonly #cache = new DocumentCache();

  constructor(private readonly workingFolder: string) {
    this.folders = [workingFolder, join(workingFolder, 'config')];
  }

  /** The documents of `stem.*`, lowest first, as the files are now. */
  read(stem: string): ConfigDocument[] {
    return this.folders.flatMap((folder) => {
      const files = namesIn(folder).map((name) => ({ name, ...splitFileName(name) }));
      return EXTENSIONS.flatMap((extension) =>
        files
          .filter((file) => file.stem === stem && file.extension === extension)
          .flatMap(({ name }) => this.#parse(join(folder, name), extension)),
      );
    });
  }

  #parse(file: string, extension: string): ConfigDocument[] {
    const text = readText(file);
    return text === undefined ? [] : this.#cache.parse({ name: relative(this.workingFolder, file), text }, extension);
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (cause) {
    if (isAbsence(cause)) return [];
    throw unreadable(folder, cause);
  }
}
