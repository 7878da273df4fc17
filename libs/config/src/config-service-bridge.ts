import type { LayeredEnvironment } from 'nest-cloud-kubernetes/environment/internal';

export interface ConfigServiceLike {
  get(key: unknown, ...rest: unknown[]): unknown;
}

const MAX_REMEMBERED = 20_000;

/**
 * Makes one `ConfigService` read the environment. Its `set()` is no way to do that: it copies values, and so Secrets,
 * into `process.env`.
 */
export function readThrough(service: ConfigServiceLike, environment: LayeredEnvironment): void {
  const ownGet = service.get.bind(service);
  const answers = new Map<string, unknown>();
  let answered = environment.snapshot;

  const ask = (key: string): unknown => {
    const own = ownGet(key);
    const origin = environment.origin(key);
    // It reads variables itself, and may have validated and converted them. It does not look into APPLICATION_JSON,
    // which is the only variable that counts as a Secret.
    const isOnlyVariable = origin?.source.startsWith('variable ') && !origin.secret && origin.overrides.length === 0;
    return isOnlyVariable && own !== undefined ? undefined : environment.getLike(key, own);
  };

  service.get = (key, ...rest) => {
    if (typeof key !== 'string') return ownGet(key, ...rest);
    if (answered !== environment.snapshot || answers.size > MAX_REMEMBERED) answers.clear();
    answered = environment.snapshot;
    if (!answers.has(key)) answers.set(key, ask(key));
    return answers.get(key) ?? ownGet(key, ...rest);
  };
}
