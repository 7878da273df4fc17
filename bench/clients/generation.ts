import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { SMOKE } from '../calls/measure.js';
import { report } from '../report.js';

const COMMAND = join(import.meta.dirname, '../../esm/cli/src/main.js');
const PRETTIER = createRequire(import.meta.url).resolve('prettier/bin/prettier.cjs');

/** Four operations and a schema of twelve members for each resource. */
function documentOf(resources: number): object {
  const paths: Record<string, object> = {};
  const schemas: Record<string, object> = {};
  for (let i = 0; i < resources; i++) {
    const members = Array.from({ length: 11 }, (_, n): [string, object] => [
      `field${n}`,
      { type: 'string', description: 'A member.' },
    ]);
    const parent = { $ref: `#/components/schemas/Thing${i >> 1}` };
    schemas[`Thing${i}`] = { type: 'object', properties: { ...Object.fromEntries(members), parent } };
    const content = { 'application/json': { schema: { $ref: `#/components/schemas/Thing${i}` } } };
    const read = {
      responses: { 200: { content } },
      parameters: [{ in: 'query', name: 'page', schema: { type: 'integer' } }],
    };
    const write = { requestBody: { required: true, content }, responses: read.responses };
    paths[`/things${i}/{id}`] = { get: read, put: write, patch: write, delete: { responses: { 204: {} } } };
  }
  return { openapi: '3.1.0', paths, components: { schemas } };
}

export async function generation(): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'nest-cloud-bench-'));
  const timeMs = async (...args: string[]): Promise<number> => {
    const startedAt = performance.now();
    await promisify(execFile)(process.execPath, args, { cwd });
    return performance.now() - startedAt;
  };
  try {
    writeFileSync(join(cwd, 'openapi.json'), JSON.stringify(documentOf(SMOKE ? 2 : 250)));
    const ours = await timeMs(COMMAND, 'client', 'openapi.json', '--service', 'shop');
    const theirs = await timeMs(PRETTIER, '--write', 'src/shop.client.ts');
    report({ name: 'a client from 1,000 operations', unit: 'ms', ours, peer: 'Prettier alone on its file', theirs });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
