import { unescape } from 'node:querystring';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';
import type { ClientSettings } from '../settings.js';

export interface ServerAddress {
  /** With a final slash and without credentials, so it may be shown. */
  readonly url: string;
  readonly authorization: string | undefined;
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** The servers of each zone, the app's own zone first. Throws `EUREKA_URL_INVALID`. */
export function serversByZone({ serviceUrl, region, availabilityZones }: ClientSettings): ServerAddress[][] {
  const zones = [...commaList(availabilityZones[region]), 'defaultZone'];
  const named = zones.filter((zone) => commaList(serviceUrl[zone]).length > 0);
  // As in Spring, defaultZone stands in for zones that have no servers of their own.
  const used = named.length > 1 && named.length === zones.length ? named.slice(0, -1) : named;
  return [...new Set(used)].map((zone) =>
    commaList(serviceUrl[zone]).map((url, i) => parseAddress(url, `URL ${i + 1} of eureka.client.service-url.${zone}`)),
  );
}

/** `subject` stands for the URL in the error, since the text may hold a password. */
export function parseAddress(text: string, subject: string): ServerAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped "/", "?" or "#" in a password would move it out of the part that is kept secret.
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash || url.pathname.includes('@')) {
    const form = 'http[s]://[user:password@]host:port/eureka/';
    const message = `${subject} is not of the form ${form}. Percent-encode any , / ? or # in a password.`;
    throw new NestCloudError('EUREKA_URL_INVALID', message);
  }
  const hasCredentials = url.username !== '' || url.password !== '';
  return {
    url: url.origin + url.pathname.replace(/\/?$/, '/'),
    authorization: hasCredentials ? basicAuthorization(unescape(url.username), unescape(url.password)) : undefined,
  };
}

function commaList(value: string | readonly string[] | undefined): string[] {
  const items = typeof value === 'string' ? value.split(',') : (value ?? []);
  return items.map((item) => item.trim()).filter((item) => item !== '');
}
