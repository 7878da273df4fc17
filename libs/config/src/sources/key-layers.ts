import { isUtf8 } from 'node:buffer';
import {
  activeDocuments,
  type ConfigDocument,
  DocumentCache,
  parseKey,
  plainKey,
  prefixed,
  type PropertySource,
  type SourceText,
  type UnreadFile,
} from 'nest-cloud-kubernetes/environment/internal';
import { type AppIdentity, type FileKey, type FileKeys, fileKeysOf, isForeign } from './file-keys.js';

export type KeyData = ReadonlyMap<string, string | Buffer>;

/** The keys of a ConfigMap or a Secret, or the files of a mounted folder. */
export interface KeySet {
  readonly title: string;
  readonly data: KeyData;
  /** Stands in for the app's name in `APP.yaml` if the app has none. */
  readonly baseName?: string | undefined;
  readonly prefix: string | undefined;
  readonly secret: boolean;
  readonly literal: boolean;
  /** Whether a one-line value loses its final newline, which `echo` and editors add. */
  readonly chomp: boolean;
  /** Where each key stands in a manifest, and whether its text follows there line by line. */
  readonly lines?: ReadonlyMap<string, { readonly line: number; readonly isBlock: boolean }>;
}

/** Turns the keys of one object into layers. What has not been edited gives the same layers again, at no cost. */
export class KeyLayers {
  readonly #cache = new DocumentCache();
  readonly #layers = new WeakMap<ConfigDocument, PropertySource>();
  #last: { data: KeyData; layers?: PropertySource[]; error?: unknown } | undefined;

  constructor(private readonly app: AppIdentity) {}

  /** Parses the edited files half-way. A fault is left for `of` to find. */
  begin(keys: KeySet): void {
    if (this.#last && isSameData(this.#last.data, keys.data)) return;
    try {
      for (const file of fileKeysOf(keys.data, this.app, keys.baseName).read)
        this.#cache.begin(sourceTextOf(keys, file), file.extension);
    } catch {
      // `of` throws it again.
    }
  }

  /** From lowest to highest. */
  of(keys: KeySet): PropertySource[] {
    const { data } = keys;
    if (!this.#last || !isSameData(this.#last.data, data)) {
      try {
        this.#last = { data, layers: this.#read(keys) };
        this.#cache.prune();
      } catch (error) {
        this.#last = { data, error };
      }
    }
    if (!this.#last.layers) throw this.#last.error;
    return this.#last.layers;
  }

  #read(keys: KeySet): PropertySource[] {
    const { title, data, baseName } = keys;
    const { read, unread } = fileKeysOf(data, this.app, baseName);
    const documents = read
      .flatMap((file) => this.#documents(keys, file))
      .map((document) => {
        const layer = this.#layers.get(document) ?? layerOf(keys, document);
        this.#layers.set(document, layer);
        return layer;
      });
    // Among other keys, `service-account.json` is still there as one text.
    const parsedOnly = read.filter((file) => data.size === 1 || !isForeign(file, this.app, baseName));
    const properties = [...data]
      .filter(([key]) => !parsedOnly.some((file) => file.key === key))
      .map(([key, content]) => plainKey(key, textOf(content, keys.chomp), keys.lines?.get(key)?.line))
      .filter(({ path }) => path.length > 0);
    const warnings = unread
      .filter(({ why }) => why !== 'otherProfile')
      .map(
        (file) =>
          `${nameOf(keys, file)} is one text value, since another file stands beside it. ` +
          `To have its settings read, name it ${readAs(file)}, or keep it in an object of its own.`,
      );
    const unreadFiles = unread.map((file) => this.#unread(keys, file));
    return [...documents, { ...layerOf(keys, { name: title, properties, isFlat: true, warnings }), unreadFiles }];
  }

  #documents(keys: KeySet, file: FileKey): ConfigDocument[] {
    const parsed = this.#cache.parse(sourceTextOf(keys, file), file.extension);
    // As in Spring Cloud Kubernetes, a conditional document wins wherever in the file it stands.
    return activeDocuments(parsed, this.app).sort((a, b) => Number(!!a.onProfile) - Number(!!b.onProfile));
  }

  #unread(keys: KeySet, file: FileKeys['unread'][number]): UnreadFile {
    const unread = { name: nameOf(keys, file), readAs: readAs(file), properties: [] };
    try {
      const documents = file.why === 'rival' ? this.#documents(keys, file) : [];
      return { ...unread, properties: documents.flatMap((document) => layerOf(keys, document).properties) };
    } catch {
      // Such as another program's template, which is no settings at all.
      return unread;
    }
  }
}

function layerOf(
  { prefix, secret, literal }: KeySet,
  { name, properties, isFlat, warnings }: PropertySource,
): PropertySource {
  const parts = parseKey(prefix ?? '');
  const moved = parts.length === 0 ? properties : properties.map((each) => prefixed(parts, each));
  return { name, secret, literal, isExternal: true, isFlat, warnings, properties: moved };
}

function sourceTextOf(keys: KeySet, file: FileKey): SourceText {
  const place = keys.lines?.get(file.key);
  // Empty lines in front make the file's line numbers those of the manifest.
  const text = '\n'.repeat(place?.isBlock ? place.line : 0) + String(keys.data.get(file.key)).replace(/^\uFEFF/, '');
  return { name: nameOf(keys, file), text, secret: keys.secret };
}

function nameOf({ title, lines }: KeySet, { key }: FileKey): string {
  const place = lines?.get(key);
  return place && !place.isBlock ? `${title} (${key}, which is on line ${place.line})` : `${title} (${key})`;
}

function readAs({ extension }: FileKey): string {
  return extension === 'env' ? '.env' : `application.${extension}`;
}

function isSameData(one: KeyData, other: KeyData): boolean {
  const isSame = ([key, content]: [string, string | Buffer]): boolean => {
    const twin = other.get(key);
    return content === twin || (Buffer.isBuffer(content) && Buffer.isBuffer(twin) && content.equals(twin));
  };
  return one === other || (one.size === other.size && [...one].every(isSame));
}

function textOf(content: string | Buffer, chomp: boolean): string {
  // Such as a keystore, which no text can hold whole.
  if (typeof content !== 'string' && !isUtf8(content)) return content.toString('base64');
  const text = content.toString().replace(/^\uFEFF/, '');
  return chomp && text.indexOf('\n') === text.length - 1 ? text.replace(/\r?\n$/, '') : text;
}
