import { EVENT_ID, type Event, parseEvents, YAMLException } from 'js-yaml';
import { LIMITS } from '../properties/limits.js';
import { type SourceText, syntaxError, tooDeep } from './source-text.js';

export type Dialect = 'yaml' | 'json';

/** The parser's events, and the text that their offsets point into. It has the lines of the source. */
export interface ParsedText {
  readonly text: string;
  readonly events: readonly Event[];
}

const BEFORE_CLOSING_BRACKET = /^ *(?=[\]}])/gm;
const PLAINER_REASONS: readonly [RegExp, string][] = [
  // These are the only reasons that quote the text, which may be a Secret's.
  [/\btag\b/, 'a value that starts with "!" needs quotes'],
  [/non-printable|JSON character/, 'a control character must be an escape in double quotes'],
  [/deficient indentation/, 'a bracket or a quote is still open, or holds a tab or a line with too little indentation'],
];

export function readEvents(source: SourceText, dialect: Dialect): ParsedText {
  try {
    return parseAsSpringDoes(source.text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // A bracket that is never closed is only missed after the last line.
    const line = Math.min((error.mark?.line ?? 0) + 1, source.text.trimEnd().split('\n').length);
    if (error.reason.startsWith('nesting exceeded')) throw tooDeep(source, line);
    const remedy =
      dialect === 'json' ? 'Check its commas and quotes, and remove any comments' : 'Check its indentation and quotes';
    throw syntaxError(source, line, `this is not valid ${dialect.toUpperCase()} (${explain(error)}). ${remedy}.`);
  }
}

/**
 * People close a long `[` or `{` at the indentation of its key, which Spring accepts and YAML does not. Such lines
 * get one more space, except inside a scalar, where it would change the value.
 */
function parseAsSpringDoes(text: string): ParsedText {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof YAMLException) || error.reason !== 'deficient indentation') throw error;
  }
  const indented = parse(text.replace(BEFORE_CLOSING_BRACKET, '$& '));
  const scalars = indented.events.filter((event) => event.type === EVENT_ID.SCALAR).values();
  let scalar = scalars.next().value;
  const exceptInScalars = (spaces: string, offset: number): string => {
    const bracket = offset + spaces.length;
    while (scalar && scalar.valueEnd <= bracket) scalar = scalars.next().value;
    return scalar && scalar.valueStart <= bracket ? spaces.slice(1) : spaces;
  };
  return parse(indented.text.replace(BEFORE_CLOSING_BRACKET, exceptInScalars));
}

function parse(text: string): ParsedText {
  return { text, events: parseEvents(text, { maxDepth: 2 * LIMITS.keyParts }) };
}

function explain({ reason, mark }: YAMLException): string {
  // Maven's `@name@`, or a log pattern.
  if (/[@%`]/.test(mark?.buffer.charAt(mark.position) ?? '')) return 'a value that starts with @, % or ` needs quotes';
  return PLAINER_REASONS.find(([pattern]) => pattern.test(reason))?.[1] ?? reason;
}
