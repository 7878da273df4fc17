import { TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import type { LayeredEnvironment, Place } from 'nest-cloud-kubernetes/environment/internal';
import { type Endpoint, JSON_TYPE } from '../exchange.js';
import type { Layout } from '../layout.js';
import type { Subject } from '../subject.js';

const MASK = '******';
// People put credentials in plain files and ConfigMaps too.
const SENSITIVE_KEY =
  /passw|passphrase|[-_.]pass$|pwd|secret|token|credential|authorization|key([-_.]?data)?(\[\d+\])?$/i;
// As in `pg://me:word@db`, `https://token@host`, `jdbc:...?password=word` and `Server=db;Pwd=word`.
const HOLDS_CREDENTIALS = /:\/\/[^/\s@]+@|(password|pwd|secret|token|key)=/i;

interface Edition {
  readonly head: string;
  body: Promise<Buffer> | WeakRef<Buffer>;
}

export interface PropertyView extends Place {
  readonly key: string;
  readonly value: string;
  readonly secret: boolean;
  readonly overrides: readonly Place[];
}

/** With a 1 MiB ConfigMap the answer has some 8 MB, so readers share it for as long as any of them has not read it all. */
export function envEndpoint({ environment, settings }: Subject, layout: Layout): Endpoint {
  const editions = new WeakMap<object, Map<boolean, Edition>>();
  const bodyFor = async (showsValues: boolean): Promise<Buffer> => {
    const { snapshot } = environment;
    const head = JSON.stringify({ activeProfiles: environment.profiles, ...environment.status });
    const known = editions.get(snapshot)?.get(showsValues);
    const shared = known?.head === head && (known.body instanceof WeakRef ? known.body.deref() : known.body);
    if (shared) return shared;
    const building = encode(environment, head, showsValues).then((body) =>
      // An edit between two slices would give half of each version.
      environment.snapshot === snapshot ? body : bodyFor(showsValues),
    );
    const edition: Edition = { head, body: building };
    editions.set(snapshot, (editions.get(snapshot) ?? new Map<boolean, Edition>()).set(showsValues, edition));
    const body = await building;
    edition.body = new WeakRef(body);
    return body;
  };
  return {
    method: 'GET',
    answer: async ({ side }) => {
      const body = await bodyFor(layout.shows(settings.endpoint.env.showValues, side));
      return { status: 200, type: JSON_TYPE, body };
    },
  };
}

async function encode(environment: LayeredEnvironment, head: string, showsValues: boolean): Promise<Buffer> {
  const slice = new TimeSlice();
  const properties: string[] = [];
  for (const key of environment.keys()) {
    if (slice.isSpent) await slice.next();
    const view = viewOf(environment, key, showsValues);
    if (view) properties.push(JSON.stringify(view));
  }
  return Buffer.from(`${head.slice(0, -1)},"properties":[${properties.join()}]}`);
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
