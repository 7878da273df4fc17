import type { LayeredEnvironment, Place } from 'nest-cloud-kubernetes/environment/internal';
import { type Endpoint, json } from '../exchange.js';
import type { Layout } from '../layout.js';
import type { Subject } from '../subject.js';

const MASK = '******';
// People put credentials in plain files and ConfigMaps too.
const SENSITIVE_KEY =
  /passw|passphrase|[-_.]pass$|pwd|secret|token|credential|authorization|key([-_.]?data)?(\[\d+\])?$/i;
// As in `pg://me:word@db`, `https://token@host`, `jdbc:...?password=word` and `Server=db;Pwd=word`.
const HOLDS_CREDENTIALS = /:\/\/[^/\s@]+@|(password|pwd|secret|token|key)=/i;

export interface PropertyView extends Place {
  readonly key: string;
  readonly value: string;
  readonly secret: boolean;
  readonly overrides: readonly Place[];
}

export function envEndpoint({ environment, settings }: Subject, layout: Layout): Endpoint {
  return {
    method: 'GET',
    answer: ({ side }) => {
      const showsValues = layout.shows(settings.endpoint.env.showValues, side);
      const properties = environment.keys().flatMap((key) => viewOf(environment, key, showsValues) ?? []);
      return json({ activeProfiles: environment.profiles, ...environment.status, properties });
    },
  };
}

export function viewOf(environment: LayeredEnvironment, key: string, showsValues: boolean): PropertyView | undefined {
  const origin = environment.origin(key);
  if (!origin) return undefined;
  const isShown = showsValues && !origin.secret && !SENSITIVE_KEY.test(key);
  return { key, value: isShown ? shownValue(environment, key) : MASK, ...origin };
}

function shownValue(environment: LayeredEnvironment, key: string): string {
  try {
    // Not `get`, which would show the last good value of a key that no longer resolves.
    const value = environment.snapshot.read(key)?.text ?? '';
    return HOLDS_CREDENTIALS.test(value) ? MASK : environment.redact(value);
  } catch {
    return '(a placeholder cannot be resolved)';
  }
}
