/** `undefined` unsets a variable. */
export type Variables = ReadonlyMap<string, string | undefined>;

// One for the process, as `process.env` is.
let covered = new Map<string, { readonly shown: string | undefined; readonly original: string | undefined }>();

/** Lays these over `process.env`, in place of those that were laid before. */
export function layVariables(variables: Variables): void {
  for (const name of covered.keys()) assignVariable(name, ownVariable(name));
  covered = new Map([...variables].map(([name, shown]) => [name, { shown, original: process.env[name] }]));
  for (const [name, value] of variables) assignVariable(name, value);
}

export function isLaidVariable(name: string): boolean {
  return covered.has(name);
}

/** What `process.env` would hold with nothing laid over it. What the app has written since is the app's. */
export function ownVariable(name: string): string | undefined {
  const [laid, value] = [covered.get(name), process.env[name]];
  return laid && laid.shown === value ? laid.original : value;
}

/** A second app in the process must not take the first one's ConfigMap for the pod's variables, which would beat its own. */
export function ownVariables(): Map<string, string> {
  const now = new Map(Object.entries(process.env));
  for (const [name, { shown, original }] of covered) if (now.get(name) === shown) now.set(name, original);
  return new Map([...now].filter((entry): entry is [string, string] => entry[1] !== undefined));
}

export function assignVariable(name: string, value: string | undefined): void {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}
