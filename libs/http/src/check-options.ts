import { integer, isValidatedClass, positiveDuration, size } from 'nest-cloud-kubernetes/environment/internal';
import * as v from 'valibot';
import { invalidClient } from './errors.js';

const callback = v.function('must be a function');
const flag = v.boolean('must be true or false');
const schema = v.custom(
  (value) => '~standard' in Object(value) || isValidatedClass(value),
  'must be a Standard Schema, a class with decorators of class-validator, or typed<T>()',
);
const interceptor = v.custom(
  (value) => typeof value === 'function' || 'intercept' in Object(value),
  'must be a function, or a class or object with an intercept method',
);

const shared = {
  headers: v.record(v.string(), v.unknown(), 'must be an object'),
  timeout: positiveDuration,
  maxResponseSize: size,
  followRedirects: flag,
  decodeError: callback,
};

const clientOptions = optionsOf({
  ...shared,
  path: v.pipe(v.string(), v.startsWith('/', 'must start with a slash')),
  port: v.union([integer(1, 65_535), v.pipe(v.string(), v.nonEmpty())], "must be a port's number or name"),
  scheme: v.picklist(['http', 'https']),
  url: v.custom(isPlainUrl, 'must be an http or https URL with no credentials, query or fragment'),
  interceptors: v.array(interceptor),
});

const routeOptions = v.pipe(
  optionsOf({
    ...shared,
    response: schema,
    body: schema,
    query: schema,
    querySeparators: v.record(v.string(), v.picklist([',', ' ', '|'])),
    bodyType: v.picklist(['json', 'text', 'form', 'multipart']),
    responseType: v.picklist(['json', 'text', 'binary', 'stream']),
    dismiss404: flag,
    fullResponse: flag,
    idempotent: flag,
    backup: flag,
    fallback: callback,
  }),
  v.check((route) => !(route.response && route.responseType === 'stream'), 'a stream can have no response schema'),
);

function optionsOf(entries: Record<string, v.GenericSchema>): v.GenericSchema<Record<string, unknown>> {
  return v.partial(v.strictObject(entries, `is not one of ${Object.keys(entries).join(', ')}`));
}

function isPlainUrl(url: unknown): boolean {
  if (typeof url !== 'string' || !/^https?:\/\//i.test(url) || !URL.canParse(url)) return false;
  const { username, password, search, hash } = new URL(url);
  return username + password + search + hash === '';
}

function check(rules: v.GenericSchema, owner: string, options: unknown): void {
  const [issue] = v.safeParse(rules, options).issues ?? [];
  if (issue) throw invalidClient(`${owner} has a bad option: ${v.getDotPath(issue) ?? ''} ${issue.message}.`);
}

export function checkClientOptions(owner: string, options: unknown): void {
  check(clientOptions, owner, options);
}

export function checkRouteOptions(owner: string, options: unknown): void {
  check(routeOptions, owner, options);
}
