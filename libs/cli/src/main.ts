#!/usr/bin/env node
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { parseCommand, USAGE } from './command.js';

/** What a command prints, and its exit code. */
interface Outcome {
  readonly text: string;
  readonly exitCode: number;
}

async function run(): Promise<Outcome> {
  const command = parseCommand(process.argv.slice(2));
  if (!command) return { text: USAGE, exitCode: 0 };
  if (command.name === 'rbac') {
    const { rbac } = await import('./rbac/rbac.js');
    return { text: await rbac(command), exitCode: 0 };
  }
  const { doctor } = await import('./doctor/doctor.js');
  const { text, hasFailed } = await doctor(command);
  return { text, exitCode: Number(hasFailed) };
}

// The app's files may print as they load, and our output may be piped to kubectl.
const print = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// They may also have left timers or sockets open, so the process is ended.
run().then(
  ({ text, exitCode }) => print(text, () => process.exit(exitCode)),
  (error: unknown) => process.stderr.write(`${messageOf(error)}\n`, () => process.exit(2)),
);
