import * as v from 'valibot';

/** The name of a Service or a namespace. */
export const DNS_LABEL = /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/;
/** The name of most other objects. */
export const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)*$/;
const LABEL_KEY = /^(?:[a-z\d][a-z\d.-]{0,252}\/)?[A-Za-z\d](?:[\w.-]{0,61}[A-Za-z\d])?$/;
const LABEL_VALUE = /^(?:[A-Za-z\d](?:[\w.-]{0,61}[A-Za-z\d])?)?$/;

export const namespaceName: v.GenericSchema<string> = v.pipe(
  v.string(),
  v.check(
    (name) => name === '' || DNS_LABEL.test(name),
    'must be the name of a namespace: lower-case letters, digits and "-"',
  ),
);

export const objectName: v.GenericSchema<string> = v.pipe(
  v.string(),
  v.regex(DNS_SUBDOMAIN, 'must be the name of a Kubernetes object: lower-case letters, digits, "-" and "."'),
);

/** Checked at boot, so that nothing in them can change a selector's meaning. */
export const labelSet: v.GenericSchema<Record<string, string>> = v.record(
  v.pipe(v.string(), v.regex(LABEL_KEY, 'must be a label key, such as tier or app.kubernetes.io/name')),
  v.pipe(v.string(), v.regex(LABEL_VALUE, 'must be a label value: up to 63 letters, digits, "-", "_" and "."')),
);

export function labelSelector(labels: Readonly<Record<string, string>>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
