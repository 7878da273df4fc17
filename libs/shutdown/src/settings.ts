import { defineSettings, duration, optional } from 'nest-cloud-kubernetes/environment/internal';
import * as v from 'valibot';

export const lifecycleSettings = defineSettings(
  'nest.lifecycle',
  v.object({
    drainDelay: optional(
      duration,
      'How long the app keeps serving after SIGTERM. Unset: 5 s for an app in a pod that serves HTTP, TCP, gRPC or WebSockets, else none.',
    ),
    timeoutPerShutdownPhase: optional(
      duration,
      "How long running work may take after the delay. Nest's hooks then get as long again, and at least 5 s. Unset: 20 s, and no limit for queue jobs and Kafka messages.",
    ),
    eventStreamTimeout: optional(
      duration,
      'How long an event stream that answers a GET may go on once the listener has closed. Unset, as long as any request.',
    ),
  }),
);
