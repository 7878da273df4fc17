import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import { LIMITS } from '../properties/limits.js';

/** A file's text, or that of one key of a ConfigMap or Secret. */
export interface SourceText {
  readonly name: string;
  readonly text: string;
  readonly secret?: boolean;
  readonly masked?: boolean;
}

export function syntaxError({ name }: SourceText, line: number, problem: string): NestCloudError {
  return new NestCloudError('CONFIG_SYNTAX', `${name}, line ${line}: ${problem}`);
}

export function tooDeep({ name }: SourceText, line: number): NestCloudError {
  return new NestCloudError(
    'CONFIG_LIMIT',
    `${name}, line ${line}: a key has more than ${LIMITS.keyParts} parts. Nest less deeply.`,
  );
}

export function tooManyAliases({ name }: SourceText, line: number): NestCloudError {
  return new NestCloudError(
    'CONFIG_LIMIT',
    `${name}, line ${line}: aliases stand for more than ${LIMITS.valuesFromAliases} values. Use fewer.`,
  );
}
