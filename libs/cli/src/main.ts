#!/usr/bin/env node
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { type Outcome, parseCommand, USAGE } from './command.js';

async function run(): Promise<Outcome> {
  if (process.argv[2] === 'client') {
    const { client } = await import('./client/client.js');
    return client(process.argv.slice(3));
  }
  const command = parseCommand(process.argv.slice(2));
  if (!command) return { text: USAGE, exitCode: 0 };
  if (command.name === 'rbac') {
    const { rbac } = await import('./rbac/rbac.js');
    return { text: await rbac(command), exitCode: 0 };
  }
  const report =
    command.name === 'check'
      ? await (await import('./check/check.js')).check(command)
      : await (await import('./doctor/doctor.js')).doctor(command);
  const text = command.json ? `${JSON.stringify(report.sections)}\n` : report.text;
  return { text, exitCode: Number(report.hasFailed) };
}

// The app's files may print as they load, and our output may be piped to kubectl.
const print = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

// They may also have left timers or sockets open, so the process is ended.
run().then(
  ({ text, exitCode }) => print(text, () => process.exit(exitCode)),
  (error: unknown) => process.stderr.write(`${messageOf(error)}\n`, () => process.exit(2)),
);
