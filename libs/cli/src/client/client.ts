import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { isServiceId, peerMissing, quote } from 'nest-cloud-kubernetes/core/internal';
import { misuse, type Outcome, USAGE } from '../command.js';
import { BANNER, ClientSource } from './client-source.js';
import { OpenApiDocument } from './document.js';
import { pascalCase } from './source-text.js';

const OPTIONS = {
  service: { type: 'string' },
  out: { type: 'string', short: 'o' },
  name: { type: 'string' },
  check: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

/** Writes a `@ServiceClient` class from an OpenAPI document, or checks that the one on disk is that class. */
export async function client(args: string[]): Promise<Outcome> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  if (values.help) return { text: USAGE, exitCode: 0 };
  const [file, ...rest] = positionals;
  const { service = '' } = values;
  if (file === undefined || rest.length > 0) throw misuse('Name one document: client openapi.json --service catalog');
  if (!isServiceId(service)) throw misuse('Give --service NAME, the service that the client calls, such as catalog.');
  const { name = `${pascalCase(service)}Client`, out = `src/${service}.client.ts` } = values;
  if (!/^[A-Z_]\w*$/.test(name) || name === 'ServiceClient') {
    throw misuse(`${quote(name)} cannot name the class. Give --name, such as CatalogClient.`);
  }

  const source = new ClientSource(await OpenApiDocument.read(file), service, name);
  const leftOut = source.leftOut.map((line) => `Left out ${line}\n`).join('');
  if (source.routes.length === 0) throw misuse(`${leftOut}${quote(file)} has no operation that a client can call.`);
  const text = await formatted(source, out);
  // Git may have checked it out with Windows' line ends.
  const present = existsSync(out) ? readFileSync(out, 'utf8').replaceAll('\r\n', '\n') : undefined;
  if (values.check) {
    const isCurrent = present === text.replaceAll('\r\n', '\n');
    const verdict = isCurrent ? 'is up to date.' : 'is stale or missing. Run this command without --check.';
    return { text: `${out} ${verdict}\n`, exitCode: Number(!isCurrent) };
  }
  if (present && !present.includes(BANNER)) {
    throw misuse(`${quote(out)} was not written by this command. Delete it, or give another --out.`);
  }
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(out, text);
  const total = source.routes.length + source.leftOut.length;
  return {
    text: `${leftOut}Wrote ${name} to ${out}, with ${source.routes.length} of ${total} operations.\n`,
    exitCode: 0,
  };
}

/** In the project's own style, or its next `prettier --write` would make the file stale. */
async function formatted(source: ClientSource, filepath: string): Promise<string> {
  const [{ compile }, prettier] = await Promise.all([import('json-schema-to-typescript'), import('prettier')]).catch(
    (cause: unknown) => peerMissing('The client command', '--save-dev json-schema-to-typescript prettier', cause),
  );
  const style = (await prettier.resolveConfig(filepath, { editorconfig: true })) ?? { singleQuote: true };
  return prettier.format(await source.write(compile), { ...style, parser: 'typescript' });
}
