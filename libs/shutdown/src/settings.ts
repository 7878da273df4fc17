import { defineSettings, duration, optional, setting } from 'nest-cloud-kubernetes/environment/internal';
import * as v from 'valibot';

export const lifecycleSettings = defineSettings(
  'nest.lifecycle',
  v.object({
    drainDelay: optional(
      duration,
      'How long the app keeps serving after SIGTERM. Unset: 5 s for an app with a server in a pod, else none.',
    ),
    timeoutPerShutdownPhase: setting(
      duration,
      '20s',
      "How long running requests may take once the listener has closed. Nest's hooks then get as long again, and at least 5 s.",
    ),
    eventStreamTimeout: optional(
      duration,
      'How long an event stream that answers a GET may go on once the listener has closed. Unset, as long as any request.',
    ),
  }),
);
