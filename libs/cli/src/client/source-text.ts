// Text from a document reaches the generated file only as one of these: a literal, a comment or a name.

export function literal(value: unknown): string {
  return JSON.stringify(value);
}

/** Without what would end a comment, hide the code after it, or be read by the compiler as a directive. */
export function commentText(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '')
    .replaceAll('*/', '*\\/')
    .replace(/@(?=ts-|internal|jsx)/gi, '@ ')
    .trim();
}

export function docComment(...paragraphs: readonly string[]): string {
  const lines = commentText(paragraphs.filter((paragraph) => paragraph.trim()).join('\n\n')).split('\n');
  if (lines.length === 1) return lines[0] ? `/** ${lines[0]} */\n` : '';
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join('\n')}\n */\n`;
}

export function pascalCase(text: string): string {
  // Only ASCII, since Node and the compiler may know different versions of Unicode.
  const words = text
    .normalize('NFKD')
    .replace(/\p{Mark}/gu, '')
    .match(/[A-Za-z\d]+/g) ?? ['Unnamed'];
  return words
    .map((word) => word[0]!.toUpperCase() + word.slice(1))
    .join('')
    .replace(/^\d/, '_$&');
}

export function camelCase(text: string): string {
  return pascalCase(text).replace(/^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)/, (start) => start.toLowerCase());
}

/** Hands out each name of one scope once. */
export class Names {
  readonly #taken: Set<string>;

  constructor(reserved: readonly string[]) {
    this.#taken = new Set(reserved);
  }

  take(wanted: string): string {
    let name = wanted;
    for (let n = 2; this.#taken.has(name); n++) name = `${wanted}${n}`;
    this.#taken.add(name);
    return name;
  }
}
