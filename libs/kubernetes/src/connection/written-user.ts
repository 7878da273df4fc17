import * as v from 'valibot';
import type { Credentials } from './connection.js';

const text = v.nullish(v.pipe(v.union([v.string(), v.number()]), v.transform(String)));
const texts = v.nullish(v.array(v.string()));

/** The fields of a kubeconfig's user that kubectl obeys and `@kubernetes/client-node` drops. */
const user = v.object({
  tokenFile: text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': v.nullish(v.record(v.string(), texts)),
});

const file = v.object({ users: v.nullish(v.array(v.object({ name: text, user: v.nullish(user) }))) });

export type WrittenUser = v.InferOutput<typeof user>;

/** Throws if the parsed file holds what kubectl would refuse, such as `as-groups: dev`. */
export function writtenUser(kubeconfig: unknown, name: string): WrittenUser {
  return v.parse(file, kubeconfig).users?.find((entry) => entry.name === name)?.user ?? {};
}

/** The API server does not split a header at commas, which a group such as `cn=ops,dc=example` holds. */
export function impersonationHeaders(written: WrittenUser): Credentials['headers'] {
  const extras = Object.entries(written['as-user-extra'] ?? {});
  const all = Object.entries({
    user: [written.as],
    uid: [written['as-uid']],
    group: written['as-groups'],
    ...Object.fromEntries(extras.map(([key, values]) => [`extra-${escaped(key)}`, values])),
  });
  return Object.fromEntries(
    all.flatMap(([name, values]) => {
      // Node sends a header's characters as single bytes, and the server reads those as UTF-8.
      const sent = values?.flatMap((value) => (value ? Buffer.from(value).toString('latin1') : [])) ?? [];
      return sent.length > 0 ? [[`impersonate-${name}`, sent]] : [];
    }),
  );
}

function escaped(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29').toLowerCase();
}
