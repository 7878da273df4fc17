import { quote } from 'nest-cloud-kubernetes/core/internal';
import { listOf, type Node, type OpenApiDocument, textOf, Unsupported } from './document.js';

const SEPARATORS: Node = { form: ',', spaceDelimited: ' ', pipeDelimited: '|' };

export interface Parameters {
  /** The schema of `query`, if the operation has one. */
  readonly query: Node | undefined;
  readonly separators: readonly [name: string, separator: string][];
  /** Interceptors often supply these, so a call's type does not demand them. */
  readonly requiredHeaders: readonly string[];
}

/** Reads the parameters of a path, and then those of its operation, which replace them. */
export function parametersOf(document: OpenApiDocument, ...lists: unknown[]): Parameters {
  const declared = lists.flatMap(listOf).map((parameter) => document.resolve(parameter));
  const all = [...new Map(declared.map((one) => [`${textOf(one.in)} ${textOf(one.name)}`, one])).values()];
  const members: [string, Node][] = [];
  const required: string[] = [];
  const spread: unknown[] = [];
  const separators: [string, string][] = [];
  for (const parameter of all.filter((one) => one.in === 'path' || one.in === 'query')) {
    const name = textOf(parameter.name);
    const kinds = document.kindsOf(parameter.schema);
    const style = textOf(parameter.style) || (parameter.in === 'path' ? 'simple' : 'form');
    const explodes = parameter.explode ?? style === 'form';
    const unsupported = new Unsupported(
      `its parameter ${quote(name)} is written in the style ${quote(style)}, which clients lack for its type`,
    );
    if (parameter.in === 'path') {
      if (style !== 'simple' || (kinds.size === 1 && (kinds.has('object') || kinds.has('array')))) throw unsupported;
      continue;
    }
    if (kinds.has('object') && style !== 'deepObject') {
      if (style !== 'form' || !explodes) throw unsupported;
      // Each of its members is a parameter of its own.
      if (kinds.size === 1) {
        spread.push(
          parameter.required
            ? parameter.schema
            : { anyOf: [parameter.schema, { additionalProperties: false, type: 'object' }] },
        );
        continue;
      }
    }
    if (kinds.has('array') && !explodes && style !== 'deepObject') {
      if (!Object.hasOwn(SEPARATORS, style)) throw unsupported;
      separators.push([name, textOf(SEPARATORS[style])]);
    }
    // One with `content` is a text in that media type.
    const { description, deprecated, schema = { type: 'string' } } = parameter;
    members.push([name, { allOf: [schema], description, deprecated }]);
    if (parameter.required === true) required.push(name);
  }
  const own = { type: 'object', properties: Object.fromEntries(members), required, allOf: spread };
  const headers = all.filter((one) => one.required === true && (one.in === 'header' || one.in === 'cookie'));
  return {
    query: members.length + spread.length > 0 ? own : undefined,
    separators,
    requiredHeaders: headers.map((one) => (one.in === 'cookie' ? `cookie (${textOf(one.name)})` : textOf(one.name))),
  };
}
