import { type Tree, TreeReader } from 'nest-cloud-kubernetes/environment/internal';
import { misuse } from '../command.js';

/** A value in a manifest, which knows its line. What is not there reads as empty, so that a path needs no guards. */
export class Field {
  constructor(
    private readonly tree: Tree | undefined,
    private readonly file: ManifestFile,
    private readonly offset: number,
    readonly line: number,
  ) {}

  get isSet(): boolean {
    return this.tree !== undefined && this.tree.content !== '';
  }

  get text(): string | undefined {
    return typeof this.tree?.content === 'string' ? this.tree.content : undefined;
  }

  get number(): number | undefined {
    return /^\d+$/.test(this.text ?? '') ? Number(this.text) : undefined;
  }

  get entries(): [string, Field][] {
    const content = this.tree?.content ?? '';
    return typeof content === 'string' ? [] : [...content.keys()].map((name) => [String(name), this.at(name)]);
  }

  get items(): Field[] {
    return this.entries.map(([, item]) => item);
  }

  get texts(): string[] {
    return this.items.map(({ text = '' }) => text);
  }

  /** Whether its text follows in the manifest line by line, as after `|`. */
  get isBlock(): boolean {
    return /:\s+\|[-+\d]*\s*(#.*)?$/.test(this.file.lines[this.line - 1] ?? '');
  }

  get fileName(): string {
    return this.file.name;
  }

  get place(): string {
    return `${this.file.name}, line ${this.line}`;
  }

  at(name: string | number, ...rest: (string | number)[]): Field {
    const content = this.tree?.content;
    const child = typeof content === 'object' ? content.get(name) : undefined;
    const field = new Field(child, this.file, this.offset, child ? child.line + this.offset : this.line);
    return rest[0] === undefined ? field : field.at(rest[0], ...rest.slice(1));
  }
}

interface ManifestFile {
  readonly name: string;
  readonly lines: readonly string[];
}

export interface Manifest {
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
  readonly root: Field;
}

const KIND = /^kind:\s*["']?(\w+)/m;
// Others are not even parsed: a CRD can be a megabyte, and nest deeper than settings may.
const WANTED =
  /^(ConfigMap|Secret|ServiceAccount|(Cluster)?Role(Binding)?|Pod|Deployment|(Stateful|Daemon|Replica)Set|(Cron)?Job|Rollout|\w*List)$/;

/** The objects of the input, by kind. Of two with one name the later counts, as with `kubectl apply`. */
export class Manifests {
  readonly #byKind = new Map<string, Map<string, Manifest>>();

  /** @param namespace Of the objects that name none. */
  constructor(private readonly namespace: string) {}

  read(name: string, content: string): void {
    const lines = content.replace(/^\uFEFF/, '').split(/\r?\n/);
    if (content.includes('\0')) throw misuse(`${name} is not UTF-8 text. Save it as UTF-8, or pipe it in.`);
    const starts = [0, ...lines.flatMap((line, i) => (i > 0 && /^---(\s|$)/.test(line) ? i : []))];
    for (const [i, start] of starts.entries()) {
      const text = `${lines.slice(start, starts[i + 1]).join('\n')}\n`;
      if (!WANTED.test(KIND.exec(text)?.[1] ?? 'List')) continue;
      for (const tree of parse(name, text, start))
        this.#add(new Field(tree, { name, lines }, start, tree.line + start));
    }
  }

  all(kind: string): Manifest[] {
    return [...(this.#byKind.get(kind)?.values() ?? [])];
  }

  find(kind: string, namespace: string, name: string | undefined): Manifest | undefined {
    return this.#byKind.get(kind)?.get(`${kind.startsWith('Cluster') ? '' : namespace}/${name}`);
  }

  #add(root: Field): void {
    const kind = root.at('kind').text ?? '';
    if (kind.endsWith('List')) return root.at('items').items.forEach((item) => this.#add(item));
    const name = root.at('metadata', 'name').text ?? root.at('metadata', 'generateName').text ?? '';
    const namespace = kind.startsWith('Cluster') ? '' : root.at('metadata', 'namespace').text || this.namespace;
    const objects = this.#byKind.get(kind) ?? new Map<string, Manifest>();
    this.#byKind.set(kind, objects.set(`${namespace}/${name}`, { kind, name, namespace, root }));
  }
}

function parse(name: string, text: string, linesBefore: number): Tree[] {
  const read = (padding: number): Tree[] => [
    ...new TreeReader({ name, text: '\n'.repeat(padding) + text, secret: true }, 'yaml').documents(),
  ];
  try {
    return read(0);
  } catch {
    // Once more, so that the error has the line of the whole input.
    return read(linesBefore);
  }
}

export function describe({ kind, namespace, name }: Manifest): string {
  return `${kind} ${namespace}/${name}`;
}

export type ObjectKeys = Map<
  string,
  { readonly content: string | Buffer; readonly line: number; readonly isBlock: boolean }
>;

/** The keys of a ConfigMap or a Secret, as the API server would store them. */
export function keysOf({ kind, root }: Manifest): ObjectKeys {
  const [encoded, plain] = kind === 'Secret' ? ['data', 'stringData'] : ['binaryData', 'data'];
  const keys: ObjectKeys = new Map();
  for (const [key, { text = '', line }] of root.at(encoded).entries)
    keys.set(key, { content: Buffer.from(text, 'base64'), line, isBlock: false });
  for (const [key, { text = '', line, isBlock }] of root.at(plain).entries)
    keys.set(key, { content: text, line, isBlock });
  return keys;
}
