import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { parseProfileExpression, type ProfileTest } from '../profiles/expression.js';
import type { Property, PropertySource } from '../properties/property.js';
import { parseDotenv } from './dotenv.js';
import { parseJavaProperties } from './java-properties.js';
import { type SourceText, syntaxError } from './source-text.js';
import { beginYaml } from './yaml.js';

/** One document of a file, with the conditions under which it applies. */
export interface ConfigDocument extends PropertySource {
  readonly onProfile: ProfileTest | undefined;
  readonly onPlatform: string | undefined;
}

/** What the conditions of documents are held against. */
export interface Activation {
  readonly profiles: readonly string[];
  readonly onKubernetes: boolean;
}

/** From lowest to highest, where files differ only in this. */
export const EXTENSIONS: readonly string[] = ['json', 'yaml', 'yml', 'properties', 'env'];

const ON_PROFILE = /^nest\.(config\.activate\.onprofile|profiles)(\.\d+)?$/;
const NOT_UTF8 = 'this is not UTF-8 text. Save the file as UTF-8.';
const MAY_BE_GARBLED = /[\uFFFD\u00A0]/;
const ON_PLATFORM = 'nest.config.activate.oncloudplatform';

/** A file name's stem and extension, if it is in a format that can be read. */
export function splitFileName(fileName: string): { stem: string; extension: string } | undefined {
  const [isDotenv, variant] = /^\.env(?:\.(.+))?$/.exec(fileName) ?? [];
  if (isDotenv) return { stem: variant ? `application-${variant}` : 'application', extension: 'env' };
  const dot = fileName.lastIndexOf('.');
  const extension = fileName.slice(dot + 1).toLowerCase();
  return dot > 0 && EXTENSIONS.includes(extension) ? { stem: fileName.slice(0, dot), extension } : undefined;
}

export function parseDocuments(source: SourceText, extension: string): ConfigDocument[] {
  return beginDocuments(source, extension)();
}

/** Does the first half of `parseDocuments`, and gives the second, so that requests can be served in between. */
export function beginDocuments(source: SourceText, extension: string): () => ConfigDocument[] {
  // A ConfigMap made from a file keeps that file's BOM and line ends.
  const clean = { ...source, text: source.text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n') };
  if (clean.text.includes('\0')) throw syntaxError(source, 1, NOT_UTF8);
  if (extension === 'properties') return () => documentsOf(clean, parseJavaProperties(clean));
  if (extension === 'env') {
    const { properties, warnings } = parseDotenv(clean);
    return () => documentsOf(clean, [properties]).map((document) => ({ ...document, isFlat: true, warnings }));
  }
  const finish = beginYaml(clean, extension === 'json' ? 'json' : 'yaml');
  return () => documentsOf(clean, finish());
}

function documentsOf(source: SourceText, documents: Property[][]): ConfigDocument[] {
  if (MAY_BE_GARBLED.test(source.text)) for (const property of documents.flat()) refuseGarbled(property, source);
  return documents.map((all) => {
    const conditions = all.filter(
      ({ names, id }) => names[0] === 'nest' && (id === ON_PLATFORM || ON_PROFILE.test(id)),
    );
    return {
      name: source.name,
      secret: source.secret,
      masked: source.masked,
      properties: conditions.length === 0 ? all : all.filter((property) => !conditions.includes(property)),
      onProfile: profileCondition(
        conditions.filter(({ id }) => id !== ON_PLATFORM),
        source,
      ),
      onPlatform: conditions.find(({ id }) => id === ON_PLATFORM)?.value.toLowerCase(),
    };
  });
}

export function appliesOnPlatform({ onPlatform }: ConfigDocument, onKubernetes: boolean): boolean {
  return !onPlatform || onPlatform === (onKubernetes ? 'kubernetes' : 'none');
}

export function activeDocuments(
  documents: readonly ConfigDocument[],
  { profiles, onKubernetes }: Activation,
): ConfigDocument[] {
  return documents.filter(
    (document) => appliesOnPlatform(document, onKubernetes) && (document.onProfile?.(profiles) ?? true),
  );
}

function refuseGarbled({ id, value, line = 1 }: Property, source: SourceText): void {
  // What the decoder leaves of bytes in another encoding. In a comment they do no harm.
  if (id.includes('\uFFFD') || value.includes('\uFFFD')) throw syntaxError(source, line, NOT_UTF8);
  // Indentation pasted from a web page would otherwise make another key, and the right one would keep its default.
  if (id.includes('\u00A0')) throw syntaxError(source, line, 'a key has a no-break space. Use ordinary spaces.');
}

function profileCondition(conditions: readonly Property[], source: SourceText): ProfileTest | undefined {
  const tests = conditions
    .filter(({ value }) => value !== '')
    .map(({ value, line = 1 }) => {
      try {
        return parseProfileExpression(value);
      } catch (error) {
        throw syntaxError(source, line, source.secret ? 'this is no profile expression.' : messageOf(error));
      }
    });
  return tests.length === 0 ? undefined : (active) => tests.some((test) => test(active));
}
