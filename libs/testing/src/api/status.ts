import { STATUS_CODES } from 'node:http';
import type { Kind } from '../store/kinds.js';
import type { Fields } from '../store/manifest.js';

const REASONS: Readonly<Record<number, string>> = {
  410: 'Expired',
  413: 'RequestEntityTooLarge',
  422: 'Invalid',
  500: 'InternalError',
  504: 'Timeout',
};

/** A refusal, thrown by a handler and sent as a Status. The wording in this file is the real server's. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly details?: Fields,
    readonly reason: string = REASONS[code] ?? STATUS_CODES[code]?.replaceAll(' ', '') ?? '',
  ) {
    super(message);
  }

  get status(): Fields {
    const { message, reason, details, code } = this;
    return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }
}

export function detailsOf({ group, resource }: Kind, name: string | undefined): Fields {
  return { name, group: group || undefined, kind: resource };
}

function subject({ group, resource }: Kind, name: string | undefined): string {
  return `${resource}${group && `.${group}`}${name === undefined ? '' : ` "${name}"`}`;
}

export function unknownPath(): Refusal {
  return new Refusal(404, 'the server could not find the requested resource', {});
}

export function notFound(kind: Kind, name: string): Refusal {
  return new Refusal(404, `${subject(kind, name)} not found`, detailsOf(kind, name));
}

export function alreadyExists(kind: Kind, name: string): Refusal {
  return new Refusal(409, `${subject(kind, name)} already exists`, detailsOf(kind, name), 'AlreadyExists');
}

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

export function conflict(kind: Kind, name: string, why = MODIFIED): Refusal {
  return new Refusal(409, `Operation cannot be fulfilled on ${subject(kind, name)}: ${why}`, detailsOf(kind, name));
}

export function invalid({ kind, group }: Kind, name: string, field: string, problem: string): Refusal {
  const message = `${kind}${group && `.${group}`} "${name}" is invalid: ${field}: ${problem}`;
  return new Refusal(422, message, { name, group: group || undefined, kind, causes: [{ message: problem, field }] });
}

export function forbidden(
  kind: Kind,
  user: string,
  asked: { verb: string; name?: string; namespace?: string },
): Refusal {
  const scope = asked.namespace === undefined ? 'at the cluster scope' : `in the namespace "${asked.namespace}"`;
  const lack = `User "${user}" cannot ${asked.verb} resource "${kind.resource}" in API group "${kind.group}" ${scope}`;
  return new Refusal(403, `${subject(kind, asked.name)} is forbidden: ${lack}`, detailsOf(kind, asked.name));
}

export function tooOld(asked: number, oldest: number): Refusal {
  return new Refusal(410, `too old resource version: ${asked} (${oldest})`);
}

export function tooLarge(asked: number, current: number): Refusal {
  return new Refusal(504, `Timeout: Too large resource version: ${asked}, current: ${current}`, {
    causes: [{ reason: 'ResourceVersionTooLarge', message: 'Too large resource version' }],
    retryAfterSeconds: 1,
  });
}
