import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { afterTest } from './app.js';
import { eventually } from './eventually.js';

/** Without a machine's extra CAs, which Node would parse at every start, and which sign nothing that a test serves. */
export function childEnv(env: Record<string, string> = {}): NodeJS.ProcessEnv {
  return { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env };
}

/** Runs Node with these arguments, until it ends or the test does. */
export function startNode(args: string[], { env, cwd }: { env?: Record<string, string>; cwd?: string } = {}) {
  const child = spawn(process.execPath, args, { cwd, env: childEnv(env) });
  const exitCode = new Promise<number | null>((resolve) => child.on('close', resolve));
  let text = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (more) => (text += more));
  const output = () => stripVTControlCharacters(text);
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return exitCode;
  };
  afterTest(() => stop());

  /** Waits for output that matches, and returns its first group. */
  const printed = (pattern: RegExp) =>
    eventually(() => {
      const match = pattern.exec(output());
      if (!match) throw new Error(`Nothing matches ${pattern} in:\n${output()}`);
      return match[1] ?? match[0];
    }, 90_000);
  return { exitCode, output, printed, stop };
}
