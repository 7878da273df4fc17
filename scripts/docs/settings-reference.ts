import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { StandardJSONSchemaV1 } from '@standard-schema/spec';
import { kebabCase, type Settings } from 'nest-cloud-kubernetes/environment/internal';

interface Schema {
  type?: string;
  format?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

const INTRODUCTION = `# Settings

Generated from the modules' schemas by \`npm run docs\`. Each setting may come from any [layer](configuration.md#layers), in
any relaxed spelling, with \`spring.\` for \`nest.\`. Most are also options of their module, in camel case. A duration is
milliseconds or a text such as \`2s\`, and a size is bytes or a text such as \`10MB\`. A misspelt key is logged with the
nearest right one. The connection, the sources and the reload settings cannot come from a mount, a Secret or a ConfigMap.

\`nest.application.name\` names the app, and \`nest.profiles.*\` choose its [profiles](profiles.md).`;

/** The text of docs/settings.md, from whatever the built libs export in their `settings.js`. */
export async function settingsReference(builtLibs: string): Promise<string> {
  const files = readdirSync(builtLibs)
    .map((lib) => join(builtLibs, lib, 'src/settings.js'))
    .filter((file) => existsSync(file));
  const modules = await Promise.all(files.map((file) => import(pathToFileURL(file).href) as Promise<object>));
  const all = [...new Set(modules.flatMap((module) => Object.values(module).filter(isSettings)))];
  return [INTRODUCTION, ...all.sort((a, b) => a.prefix.localeCompare(b.prefix, 'en')).map(section)].join('\n\n');
}

function isSettings(value: unknown): value is Settings<unknown, unknown> {
  return typeof value === 'object' && value !== null && 'prefix' in value && 'notes' in value;
}

function section({ prefix, schema, notes }: Settings<unknown, unknown>): string {
  const { jsonSchema } = (schema as unknown as StandardJSONSchemaV1)['~standard'];
  const root = jsonSchema.input({ target: 'draft-2020-12', libraryOptions: { errorMode: 'ignore' } }) as Schema;
  const parts = [`## ${prefix}`, table(['Key', 'Type', 'Default', 'Meaning'], rowsBelow(root, ''))];
  const keysByReason = new Map<string, string[]>();
  for (const [key, reason] of Object.entries(notes.ignored ?? {}))
    keysByReason.set(reason, [...(keysByReason.get(reason) ?? []), `\`${key}\``]);
  if (keysByReason.size > 0)
    parts.push(
      table(
        ["Spring's, ignored here", 'Why'],
        Array.from(keysByReason, ([reason, keys]) => [keys.join(', '), reason]),
      ),
    );
  return parts.join('\n\n');
}

function rowsBelow(schema: Schema, key: string): string[][] {
  const { anyOf = [], items, properties = {}, additionalProperties } = schema;
  const child = (name: string): string => (key ? `${key}.${name}` : name);
  return [
    ...anyOf.flatMap((alternative) => rowsBelow(alternative, key)),
    ...(items ? rowsBelow(items, `${key}[N]`) : []),
    ...(typeof additionalProperties === 'object' ? rowsBelow(additionalProperties, child('NAME')) : []),
    ...Object.entries(properties).flatMap(([name, member]) => {
      const here = child(kebabCase(name));
      // The entries of a map may repeat settings that are described above it.
      const needsDescription = !member.properties && !key.includes('NAME');
      if (needsDescription && !member.description) throw new Error(`The setting ${here} has no description.`);
      const own = member.description ? [[`\`${here}\``, typeOf(member), defaultOf(member), member.description]] : [];
      return [...own, ...rowsBelow(member, here)];
    }),
  ];
}

function typeOf(schema: Schema): string {
  if (schema.format === 'duration' || schema.format === 'bytes') return schema.format === 'bytes' ? 'size' : 'duration';
  const choices = 'const' in schema ? [schema.const] : schema.enum;
  if (choices) return choices.map((choice) => `\`${String(choice)}\``).join(', ');
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].filter((type) => type !== 'in code').join(' or ');
  if (schema.type === 'object') return schema.properties ? 'group' : 'map';
  return { string: 'text', array: 'list', integer: 'number' }[schema.type ?? ''] ?? schema.type ?? 'in code';
}

function defaultOf({ default: value }: Schema): string {
  const text = Array.isArray(value)
    ? value.join(', ')
    : typeof value === 'object'
      ? ''
      : `${(value as string | undefined) ?? ''}`;
  return text && `\`${text}\``;
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replace(/(?<!\\)\|/g, '\\|')).join(' | ')} |`;
  return [line(head), line(head.map(() => '---')), ...rows.map(line)].join('\n');
}
