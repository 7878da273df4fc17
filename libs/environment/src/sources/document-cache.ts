import { beginDocuments, type ConfigDocument } from '../formats/documents.js';
import type { SourceText } from '../formats/source-text.js';

/** Parses a text only when it differs from the last of that name, so that a reload pays only for what was edited. */
export class DocumentCache {
  #kept = new Map<string, { text: string; documents: ConfigDocument[] | (() => ConfigDocument[]) }>();
  #used = new Set<string>();

  /** Does the first half of `parse`. */
  begin(source: SourceText, extension: string): void {
    if (this.#kept.get(source.name)?.text !== source.text)
      this.#kept.set(source.name, { text: source.text, documents: beginDocuments(source, extension) });
  }

  parse(source: SourceText, extension: string): ConfigDocument[] {
    this.begin(source, extension);
    const parsed = this.#kept.get(source.name)!;
    if (typeof parsed.documents === 'function') parsed.documents = parsed.documents();
    this.#used.add(source.name);
    return parsed.documents;
  }

  /** Forgets the texts that were not parsed since the last call. */
  prune(): void {
    this.#kept = new Map([...this.#kept].filter(([name]) => this.#used.has(name)));
    this.#used = new Set();
  }
}
