/** `undefined` unsets a variable. */
export type Variables = ReadonlyMap<string, string | undefined>;

/** Lays one set of variables at a time over `process.env`, and can take it off again. */
export class ProcessVariables {
  #covered: (readonly [name: string, shown: string | undefined, original: string | undefined])[] = [];

  show(variables: Variables): void {
    // What the app has written since is the app's.
    for (const [name, shown, original] of this.#covered) if (process.env[name] === shown) assign(name, original);
    this.#covered = [...variables].map(([name, value]) => [name, value, process.env[name]]);
    for (const [name, value] of variables) assign(name, value);
  }
}

/** The variables of `now` that differ from those of `before`. */
export function changedVariables(before: NodeJS.ProcessEnv, now: NodeJS.ProcessEnv): Variables {
  const names = new Set([...Object.keys(before), ...Object.keys(now)]);
  return new Map([...names].filter((name) => before[name] !== now[name]).map((name) => [name, now[name]]));
}

export function assign(name: string, value: string | undefined): void {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}
