import { isUtf8 } from 'node:buffer';
import {
  type Activation,
  activeDocuments,
  DocumentCache,
  EXTENSIONS,
  parseKey,
  property,
  type PropertySource,
  splitFileName,
} from 'nest-cloud-kubernetes/environment/internal';

/** The keys of a ConfigMap or a Secret, or the files of a mounted folder. */
export interface KeySet {
  readonly title: string;
  readonly data: ReadonlyMap<string, string | Buffer>;
  /** Stands in for the app's name in `APP.yaml` if the app has none. */
  readonly baseName?: string | undefined;
  readonly prefix: string | undefined;
  readonly secret: boolean;
  readonly literal: boolean;
  /** Whether a one-line value loses its final newline, which `echo` and editors add. */
  readonly chomp: boolean;
}

/** Decides which keys are files to parse and which are values, and in what order they apply. */
export class KeyLayers {
  readonly #cache = new DocumentCache();

  constructor(private readonly app: Activation & { readonly applicationName: string | undefined }) {}

  /** From lowest to highest. */
  of(keys: KeySet): PropertySource[] {
    const { title, data, secret, literal } = keys;
    const files = this.#filesIn(keys);
    const documents = files.flatMap(({ key, extension }) => {
      const parsed = this.#cache.parse({ name: `${title} (${key})`, text: String(data.get(key)), secret }, extension);
      // As in Spring Cloud Kubernetes, a conditional document wins wherever in the file it stands.
      return activeDocuments(parsed, this.app).sort((a, b) => Number(!!a.onProfile) - Number(!!b.onProfile));
    });
    const values = [...data]
      .filter(([key]) => !files.some((file) => file.key === key))
      .map(([key, content]) => property(parseKey(key), textOf(content, keys.chomp)))
      .filter(({ path }) => path.length > 0);
    const prefix = parseKey(keys.prefix ?? '');
    return [...documents, { name: title, properties: values }].map(({ name, properties }) => ({
      name,
      secret,
      literal,
      properties:
        prefix.length === 0
          ? properties
          : properties.map((each) => ({ ...each, ...property([...prefix, ...each.path], each.value, each.line) })),
    }));
  }

  /** Forgets what has not been read since the last call. */
  prune(): void {
    this.#cache.prune();
  }

  #filesIn({ data, baseName }: KeySet): { key: string; extension: string }[] {
    const files = [...data.keys()].flatMap((key) => {
      const name = splitFileName(key);
      return name ? [{ key, ...name }] : [];
    });
    if (data.size === 1) return files;
    const stems = [...new Set(['application', this.app.applicationName ?? baseName ?? 'application'])];
    return stems
      .flatMap((stem) => [stem, ...this.app.profiles.map((profile) => `${stem}-${profile}`)])
      .flatMap((stem) =>
        files
          .filter((file) => file.stem === stem)
          .sort((a, b) => EXTENSIONS.indexOf(a.extension) - EXTENSIONS.indexOf(b.extension)),
      );
  }
}

function textOf(content: string | Buffer, chomp: boolean): string {
  // Such as a keystore, which no text can hold whole.
  if (typeof content !== 'string' && !isUtf8(content)) return content.toString('base64');
  const text = content.toString().replace(/^\uFEFF/, '');
  return chomp && text.indexOf('\n') === text.length - 1 ? text.replace(/\r?\n$/, '') : text;
}
