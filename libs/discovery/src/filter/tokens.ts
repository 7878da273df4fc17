import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';

export interface Token {
  readonly kind: 'text' | 'number' | 'word' | 'sign' | 'end';
  readonly value: string;
  readonly position: number;
}

const MAX_LENGTH = 10_000;
const TOKEN =
  /\s*(?:('(?:[^']|'')*'|"(?:[^"]|"")*")|(-?\d+(?:\.\d+)?)|(#?[A-Za-z_$][\w$]*)|(\??\.[?!]\[|\?[.:]|[=!<>]=|&&|\|\||[.,()[\]{}<>!?:+])|$)/y;

export function filterError(position: number, problem: string): NestCloudError {
  return new NestCloudError(
    'FILTER_INVALID',
    `The discovery filter is not valid at position ${position + 1}: ${problem}.`,
  );
}

/** A filter's tokens, read from left to right. */
export class Tokens {
  readonly #text: string;
  #offset = 0;
  current: Token;

  constructor(text: string) {
    if (text.length > MAX_LENGTH) throw filterError(MAX_LENGTH, `it is longer than ${MAX_LENGTH} characters`);
    this.#text = text;
    this.current = this.#scan();
  }

  take(): Token {
    const token = this.current;
    this.current = this.#scan();
    return token;
  }

  /** Takes the next token if it is one of these signs or words. Words count in any letter case. */
  accept(...values: string[]): string | undefined {
    const { kind, value } = this.current;
    const match =
      kind === 'sign' || kind === 'word' ? values.find((candidate) => candidate === value.toLowerCase()) : undefined;
    if (match) this.take();
    return match;
  }

  expect(sign: string): void {
    if (!this.accept(sign)) throw filterError(this.current.position, `"${sign}" is missing`);
  }

  #scan(): Token {
    TOKEN.lastIndex = this.#offset;
    const match = TOKEN.exec(this.#text);
    const position = this.#text.length - this.#text.slice(this.#offset).trimStart().length;
    if (!match) throw filterError(position, unreadable(this.#text.charAt(position)));
    this.#offset = TOKEN.lastIndex;
    const [, text, number, word, sign] = match;
    if (text)
      return { kind: 'text', value: text.slice(1, -1).replaceAll(text.charAt(0).repeat(2), text.charAt(0)), position };
    if (number) return { kind: 'number', value: number, position };
    if (word) return { kind: 'word', value: word, position };
    return { kind: sign ? 'sign' : 'end', value: sign ?? '', position };
  }
}

function unreadable(character: string): string {
  if (character === '=') return 'write "==" to compare';
  return character === "'" || character === '"'
    ? 'this quote is never closed'
    : `${JSON.stringify(character)} has no meaning here`;
}
