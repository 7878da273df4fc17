import dotenv from 'dotenv';
import { type Property, variableKey } from '../properties/property.js';
import type { SourceText } from './source-text.js';

const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:\s)/;
const BLANK = /^\s*(#|$)/;

/** The variables of a .env text, as @nestjs/config reads them. dotenv skips a malformed line, so that is reported. */
export function parseDotenv({ name, text }: SourceText): { properties: Property[]; warnings: string[] } {
  const values = dotenv.parse(text);
  const continuations = new Set(
    Object.values(values).flatMap((value) => value.split('\n').slice(1).map(withoutQuotes)),
  );
  const lines = new Map<string | undefined, number>();
  const skipped: number[] = [];
  for (const [i, line] of text.split('\n').entries()) {
    const variable = ASSIGNMENT.exec(line)?.[1];
    if (variable) lines.set(variable, i + 1);
    else if (!BLANK.test(line) && !continuations.has(withoutQuotes(line))) skipped.push(i + 1);
  }
  return {
    properties: Object.entries(values)
      .map(([variable, value]) => variableKey(variable, value, lines.get(variable)))
      .filter(({ path }) => path.length > 0),
    warnings: skipped.slice(0, 1).map((line) => `${name}, line ${line} is not read. Write NAME=value, or a # comment.`),
  };
}

function withoutQuotes(line: string): string {
  return line.replace(/['"`].*/, '').trim();
}
