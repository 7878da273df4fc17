import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';

/** The repository's folder, whether this file runs from its source or from dist. */
export const ROOT: string = resolve(import.meta.dirname, '../../..').replace(/\/dist$/, '');

export interface CommandOptions {
  readonly input?: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** Runs a program to its end, and returns what it printed. A failure carries its output. */
export function output(program: string, args: readonly string[], { input, env }: CommandOptions = {}): Promise<string> {
  const options = { cwd: ROOT, env: { ...process.env, ...env }, maxBuffer: 512 * 1024 * 1024, timeout: 900_000 };
  return new Promise((succeed, fail) => {
    const child = execFile(program, args, options, (error, stdout) => {
      if (error) fail(new Error(`${error.message}\n${stdout.slice(-4000)}`));
      else succeed(stdout);
    });
    // A program that fails at once never reads its input.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Runs a program on this terminal, and returns its exit code. */
export async function exitCodeOf(
  program: string,
  args: readonly string[],
  { env }: CommandOptions = {},
): Promise<number> {
  const child = spawn(program, args, { cwd: ROOT, stdio: 'inherit', env: { ...process.env, ...env } });
  const [code] = (await once(child, 'exit')) as [number | null];
  return code ?? 1;
}
