import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { TimeSlice } from '../time-slice.js';
import { fieldsOf, listOf, malformed, parseJson, textOf } from './fields.js';
import type { InstanceInfo } from './instance-info.js';
import { readInstance } from './read-instance.js';

/** A whole registry, or a delta. */
export interface Applications {
  /** Of the whole registry, in a delta too. */
  readonly hashCode: string;
  readonly instances: readonly InstanceInfo[];
  /** Why the first instance that had to be left out was. */
  readonly flaw: string | undefined;
}

/** Reads a JSON list. One unreadable instance does not spoil the others. Rejects with `EUREKA_BODY_INVALID`. */
export async function readApplications(json: string): Promise<Applications> {
  const root = fieldsOf(fieldsOf(parseJson(json), 'The body')?.applications, 'applications');
  if (!root) throw malformed('The body has no "applications"');
  const instances: InstanceInfo[] = [];
  const slice = new TimeSlice();
  let flaw: string | undefined;
  for (const application of listOf(root.application)) {
    for (const raw of listOf(fieldsOf(application, 'application')?.instance)) {
      if (slice.isSpent) await slice.next();
      try {
        instances.push(readInstance(raw));
      } catch (error) {
        flaw ??= messageOf(error);
      }
    }
  }
  return { hashCode: textOf(root.apps__hashcode, 'apps__hashcode') ?? '', instances, flaw };
}
