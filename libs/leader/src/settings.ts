import {
  defineSettings,
  duration,
  group,
  optional,
  type OptionsOf,
  positiveDuration,
  setting,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import { namespaceName, objectName } from 'nest-cloud-kubernetes/kubernetes/internal';
import * as v from 'valibot';

const ONLY_LEASES = 'the lock is always a Lease, named by election.lock-name.';
const ALWAYS_PUBLISHED = 'Leadership.changes always emits.';

export const leaderSettings = defineSettings(
  'nest.cloud.kubernetes.leader',
  v.object({
    enabled: setting(v.boolean(), true, 'With `false` this process never leads.'),
    standalone: setting(v.boolean(), false, 'Lets this process lead while Kubernetes is off, as on a laptop.'),
    outsidePod: setting(v.boolean(), false, 'Lets a process that is in no pod compete for the Lease.'),
    election: group({
      enabled: optional(v.boolean(), 'The same as `leader.enabled`, and wins over it.'),
      lockName: optional(objectName, "The Lease's name, which `lease` sets in code. Unset, the application's name."),
      lockNamespace: optional(namespaceName, "The Lease's namespace. Unset, the app's."),
      leaseDuration: setting(
        positiveDuration,
        '15s',
        'How long others wait for a silent leader. It is rounded up to whole seconds.',
      ),
      renewDeadline: setting(positiveDuration, '10s', 'How long after its last renewal a leader steps down.'),
      retryPeriod: setting(positiveDuration, '2s', 'The time between renewals, and between failed attempts.'),
      waitAfterRenewalFailure: setting(duration, '3s', 'How long a leader that missed its deadline stays out.'),
      waitForPodReady: setting(v.boolean(), true, 'Does not compete until `Availability` has once been ready.'),
      stopTimeout: setting(
        positiveDuration,
        '10s',
        "How long a shutdown waits for the leader's work. Past it, the Lease is left to expire.",
      ),
    }),
  }),
  {
    ignored: {
      'election.publish-events': ALWAYS_PUBLISHED,
      'election.use-config-map-as-lock': ONLY_LEASES,
      'election.restart-on-failure': 'a candidate always competes again.',
      'auto-startup': 'the election starts with the app.',
      role: ONLY_LEASES,
      namespace: 'use election.lock-namespace.',
      'config-map-name': ONLY_LEASES,
      'create-config-map': ONLY_LEASES,
      'leader-id-prefix': ONLY_LEASES,
      'update-period': 'use election.retry-period.',
      'publish-failed-events': ALWAYS_PUBLISHED,
    },
  },
);

export type LeaderOptions = OptionsOf<typeof leaderSettings> & {
  /** The Lease's name. The default is the application's name. */
  readonly lease?: string;
};
export type LeaderSettings = ValueOf<typeof leaderSettings>;

/** The options in the settings' own shape, so that `election.lock-name` in a file overrides `lease` in code. */
export function leaderDefaults({ lease, ...options }: LeaderOptions = {}): OptionsOf<typeof leaderSettings> {
  return lease === undefined ? options : { ...options, election: { lockName: lease, ...options.election } };
}
