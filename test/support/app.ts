import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  type INestApplicationContext,
  type LoggerService,
  Module,
  type ModuleMetadata,
  type Type,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { afterTest } from './after-test.js';

export { afterTest };

/** A folder with these files, removed when the test ends. */
export function folderWith(files: Record<string, string | Uint8Array> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'nest-cloud-'));
  afterTest(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export interface ProcessInput {
  env?: Record<string, string>;
  args?: string[];
  /** The files of the working folder. */
  files?: Record<string, string | Uint8Array>;
}

/** Gives the process these variables, arguments and working folder until the test ends. Returns the folder. */
export function useProcess({ env = {}, args = [], files }: ProcessInput) {
  const folder = folderWith(files);
  const before = { env: process.env, argv: process.argv, cwd: process.cwd.bind(process) };
  afterTest(() => Object.assign(process, before));
  Object.assign(process, { env: { ...process.env, ...env }, argv: ['node', 'main.js', ...args], cwd: () => folder });
  return folder;
}

/** A Nest logger that keeps its lines, as `LEVEL message`. */
export function recordingLogger(lines: string[] = []): LoggerService & { lines: string[] } {
  const at =
    (level: string) =>
    (...parts: unknown[]) =>
      void lines.push(`${level} ${parts.map(String).join(' ')}`);
  return { lines, log: at('LOG'), warn: at('WARN'), error: at('ERROR'), debug: at('DEBUG'), verbose: at('VERBOSE') };
}

export function moduleOf(metadata: ModuleMetadata): Type {
  class TestModule {}
  Module(metadata)(TestModule);
  return TestModule;
}

/** Boots an application without an HTTP server, and closes it when the test ends. */
export async function boot({
  env,
  args,
  files,
  logs = [],
  ...metadata
}: ProcessInput & ModuleMetadata & { logs?: string[] }) {
  const folder = useProcess({ env, args, files });
  const app: INestApplicationContext = await NestFactory.createApplicationContext(moduleOf(metadata), {
    logger: recordingLogger(logs),
    abortOnError: false,
  });
  afterTest(() => app.close());
  return { app, logs, folder };
}
