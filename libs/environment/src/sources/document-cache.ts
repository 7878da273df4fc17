import { type ConfigDocument, parseDocuments } from '../formats/documents.js';
import type { SourceText } from '../formats/source-text.js';

/** Parses a text only when it differs from the last of that name, so that a reload pays only for what was edited. */
export class DocumentCache {
  #kept = new Map<string, { text: string; documents: ConfigDocument[] }>();
  #used = new Set<string>();

  parse(source: SourceText, extension: string): ConfigDocument[] {
    let parsed = this.#kept.get(source.name);
    if (parsed?.text !== source.text) parsed = { text: source.text, documents: parseDocuments(source, extension) };
    this.#kept.set(source.name, parsed);
    this.#used.add(source.name);
    return parsed.documents;
  }

  /** Forgets the texts that were not parsed since the last call. */
  prune(): void {
    this.#kept = new Map([...this.#kept].filter(([name]) => this.#used.has(name)));
    this.#used = new Set();
  }
}
