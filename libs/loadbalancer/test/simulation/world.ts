// A world is plain data: its pods, its callers, what goes wrong and when, and every call that is made.

export type Span = readonly [from: number, until: number];

export interface PodFault {
  /** `frozen` stops the process, `unplugged` its network too, and `hung` only its handlers. A number is a status. */
  readonly kind: 'frozen' | 'unplugged' | 'refusing' | 'hung' | 'slow' | number;
  readonly pod: number;
  readonly span: Span;
}

export interface Request {
  readonly at: number;
  readonly caller: number;
  readonly method: 'GET' | 'PUT' | 'POST';
  /** The work that it takes. A route that hangs takes for ever, and holds no worker. */
  readonly ms: number;
  readonly status: number;
}

export interface World {
  readonly pods: number;
  /** How many requests a pod works on at once. The others queue, and are worked on even if their caller has left. */
  readonly workers: number;
  readonly callers: number;
  readonly limitMs: number;
  readonly faults: readonly PodFault[];
  /** When the first caller's event loop is blocked. */
  readonly blocks: readonly Span[];
  readonly requests: readonly Request[];
}

export function seeded(seed: number) {
  let state = (Math.imul(seed, 0x9e3779b1) >>> 1) % 2_147_483_646 || 1;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Evenly spaced GETs, in phases of `[perSecond, seconds]`. */
export function steady(phases: [number, number][], request: (index: number) => Partial<Request>): Request[] {
  const requests: Request[] = [];
  let at = 0;
  for (const [perSecond, seconds] of phases) {
    for (let made = 0; made < perSecond * seconds; made++, at += 1000 / perSecond)
      requests.push({ at, caller: 0, method: 'GET', ms: 10, status: 200, ...request(requests.length) });
  }
  return requests;
}

export function worldOf(parts: Partial<World> & Pick<World, 'requests'>): World {
  return { pods: 4, workers: Infinity, callers: 1, limitMs: 30_000, faults: [], blocks: [], ...parts };
}

export function randomWorld(seed: number): World {
  const random = seeded(seed);
  const oneOf = <T>(...choices: T[]) => choices[Math.floor(random() * choices.length)];
  const between = (low: number, high: number) => low * (high / low) ** random();
  const some = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

  const pods = oneOf(1, 2, 2, 3, 3, 4, 4, 6, 10, 25);
  const callers = oneOf(1, 1, 2, 5);
  const limitMs = oneOf(1000, 5000, 30_000, 30_000);
  const perSecond = between(1 / 60, 3000);
  const calls = Math.round(Math.min(Math.max(perSecond * 60, 400), 5000));
  const durationMs = (calls * 1000) / perSecond;
  const span = (): Span => {
    const from = random() * durationMs * 0.8;
    return [from, from + between(0.01, 0.8) * durationMs];
  };
  const pauses = (): Span[] => {
    const everyMs = durationMs / oneOf(2, 5, 12);
    const [firstAt, ms] = [random() * everyMs, Math.min(between(50, 5000), everyMs / 3)];
    return Array.from({ length: durationMs / everyMs }, (_, nth) => [
      firstAt + nth * everyMs,
      firstAt + nth * everyMs + ms,
    ]);
  };

  const routes = some(oneOf(1, 2, 3), () => ({
    weight: between(0.02, 1),
    method: oneOf('GET', 'GET', 'GET', 'PUT', 'POST') as Request['method'],
    ms: random() < 0.05 ? Infinity : random() < 0.7 ? between(1, 100) : between(100, limitMs * 0.8),
    spread: oneOf(0.1, 0.5, 2),
    errors: oneOf(0, 0, 0, 0.05, 0.5, 1),
    status: oneOf(404, 429, 500, 503),
  }));
  const weights = routes.reduce((sum, { weight }) => sum + weight, 0);
  const spike = random() < 0.4 ? span() : [0, 0];
  const spikeFactor = between(1.5, 5);
  let at = 0;
  const requests = some(calls, (): Request => {
    at -=
      (Math.log(random()) * 1000) /
      perSecond /
      (at > spike[0] && at < spike[0] + (spike[1] - spike[0]) / 4 ? spikeFactor : 1);
    let roll = random() * weights;
    const { method, ms, spread, errors, status } = routes.find(({ weight }) => (roll -= weight) <= 0) ?? routes[0];
    const caller = Math.floor(random() * callers);
    return {
      at,
      caller,
      method,
      ms: ms * Math.exp(spread * (random() - 0.5)),
      status: random() < errors ? status : 200,
    };
  });

  const busyMs = requests.reduce((sum, { ms }) => sum + (ms < Infinity ? ms : 0), 0);
  const workers = random() < 0.4 ? Infinity : Math.max(1, Math.ceil(busyMs / durationMs / pods / oneOf(0.3, 0.6, 0.9)));
  const faults = some(oneOf(0, 1, 1, 2, 4), (): PodFault[] => {
    const kind = oneOf<PodFault['kind']>(
      'frozen',
      'frozen',
      'unplugged',
      'refusing',
      'hung',
      'slow',
      404,
      429,
      500,
      503,
    );
    const spans = random() < 0.4 ? pauses() : [span()];
    const struck = random() < 0.2 ? Array.from({ length: pods }, (_, pod) => pod) : [Math.floor(random() * pods)];
    return struck.flatMap((pod) => spans.map((span) => ({ kind, pod, span })));
  }).flat();
  return { pods, workers, callers, limitMs, faults, blocks: random() < 0.3 ? pauses() : [], requests };
}
