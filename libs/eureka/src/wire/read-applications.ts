import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { fieldsOf, isFields, listOf, malformed, textOf } from './fields.js';
import type { InstanceInfo } from './instance-info.js';
import { readInstance } from './read-instance.js';
import { splitJson } from './split-json.js';

/** A whole registry, or a delta. */
export interface Applications {
  /** Of the whole registry, in a delta too. */
  readonly hashCode: string;
  readonly instances: readonly InstanceInfo[];
  /** Why the first instance that had to be left out was. */
  readonly flaw: string | undefined;
}

// The document, "applications", an application, and then an instance.
const INSTANCE_DEPTH = 4;

/** Reads a JSON list. One unreadable instance does not spoil the others. Rejects with `EUREKA_BODY_INVALID`. */
export async function readApplications(json: Buffer): Promise<Applications> {
  const { outline, parts } = await splitJson(json, INSTANCE_DEPTH, instanceOrFlaw);
  const root = fieldsOf(fieldsOf(outline, 'The body')?.applications, 'applications');
  if (!root) throw malformed('The body has no "applications"');
  const listed = listOf(root.application).flatMap((application) =>
    listOf(fieldsOf(application, 'application')?.instance),
  );
  const results = listed.map(
    (entry) => (isFields(entry) && parts[entry.part as number]) || 'instance must be an object',
  );
  return {
    hashCode: textOf(root.apps__hashcode, 'apps__hashcode') ?? '',
    instances: results.filter((result) => typeof result !== 'string'),
    flaw: results.find((result) => typeof result === 'string'),
  };
}

function instanceOrFlaw(value: unknown): InstanceInfo | string {
  try {
    return readInstance(value);
  } catch (error) {
    return messageOf(error);
  }
}
