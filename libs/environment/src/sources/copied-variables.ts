import { readFileSync } from 'node:fs';

// One for the process, as `process.env` is.
const copies = new Map<string, string | undefined>();

/** Notes variables that an env file, and not the pod, has put into `process.env`. */
export function noteCopiedVariables(variables: Readonly<Record<string, string | undefined>>): void {
  for (const [name, value] of Object.entries(variables)) copies.set(name, value);
}

/**
 * The variables that are only copies of an env file's, as dotenv, @nestjs/config and `node --env-file` make them. As
 * variables they would beat every ConfigMap. Linux shows which ones the process was in fact started with.
 */
export function copiedVariables(
  variables: ReadonlyMap<string, string>,
  dotenv: ReadonlyMap<string | undefined, string>,
): Map<string, string> {
  const alike = [...variables].filter(([name, value]) => copies.get(name) === value || dotenv.get(name) === value);
  return new Map(alike.filter(([name, value]) => !wasStartedWith(name, value)));
}

let original: ReadonlySet<string> | undefined;

/** False wherever the system does not tell. */
export function wasStartedWith(name: string, value: string | undefined): boolean {
  return (original ??= new Set(originalVariables())).has(`${name}=${value}`);
}

function originalVariables(): string[] {
  try {
    return readFileSync('/proc/self/environ', 'utf8').split('\0');
  } catch {
    return [];
  }
}
