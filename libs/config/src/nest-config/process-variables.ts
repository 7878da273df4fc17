import { layVariables, type Variables } from 'nest-cloud-kubernetes/environment/internal';

// All apps of a process share its `process.env`.
const published = new Map<object, Variables>();
let turn: Promise<unknown> = Promise.resolve();
let isInTurn = false;

/** What an app keeps in `process.env`, until it gives `undefined`. Where two apps differ, the later one's value stands. */
export function publish(app: object, variables: Variables | undefined): void {
  if (variables) published.set(app, variables);
  else published.delete(app);
  if (!isInTurn) layPublished();
}

/** One at a time, since each lays its own variables over `process.env`. Afterwards the Secrets are gone from there. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = turn.then(async () => {
    isInTurn = true;
    try {
      return await work();
    } finally {
      isInTurn = false;
      layPublished();
    }
  });
  turn = done.catch(() => {});
  return done;
}

function layPublished(): void {
  layVariables(new Map([...published.values()].flatMap((variables) => [...variables])));
}

/** The variables of `now` that differ from those of `before`. */
export function changedVariables(before: NodeJS.ProcessEnv, now: NodeJS.ProcessEnv): Variables {
  const names = new Set([...Object.keys(before), ...Object.keys(now)]);
  return new Map([...names].filter((name) => before[name] !== now[name]).map((name) => [name, now[name]]));
}
