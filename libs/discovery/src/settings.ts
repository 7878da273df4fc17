import { isIP } from 'node:net';
import type { V1Service } from '@kubernetes/client-node';
import { type DiscoveryBackend, messageOf } from 'nest-cloud-kubernetes/core/internal';
import {
  defineSettings,
  group,
  integer,
  optional,
  type OptionsOf,
  positiveDuration,
  setting,
  type ValueOf,
} from 'nest-cloud-kubernetes/environment/internal';
import { DNS_LABEL, labelSet, objectName } from 'nest-cloud-kubernetes/kubernetes/internal';
import * as v from 'valibot';
import { fixedAddress } from './backends/fixed.js';
import { compileFilter } from './filter/parser.js';

export type ServiceFilter = (service: V1Service) => boolean;

const filter = v.pipe(
  v.union([v.string(), v.custom<ServiceFilter>((input) => typeof input === 'function')]),
  v.rawTransform(({ dataset: { value }, addIssue, NEVER }): ServiceFilter | undefined => {
    try {
      if (typeof value === 'function') return value;
      return value.trim() === '' ? undefined : compileFilter(value);
    } catch (error) {
      addIssue({ message: messageOf(error) });
      return NEVER;
    }
  }),
);

const BUILT_IN = ['fixed', 'kubernetes', 'dns', 'variables'] as const;
const backend = v.union(
  [
    v.picklist(BUILT_IN),
    v.custom<DiscoveryBackend>((input) => typeof (input as Partial<DiscoveryBackend> | null)?.follow === 'function'),
  ],
  `must be ${BUILT_IN.join(', ')}, or a DiscoveryBackend in the module's options`,
);

const nameServer = v.pipe(
  v.string(),
  v.check(
    (server) => isIP(server) > 0 || isIP(server.replace(/^\[?(.*?)\]?:\d{1,5}$/, '$1')) > 0,
    'must be an IP address, with or without a port',
  ),
);

const addressMode = v.picklist(['pod', 'service', 'external']);
const port = integer(1, 65_535);
const PUSHED = 'changes are pushed by a watch: use DiscoveryClient.watch.';

export const discoverySettings = defineSettings(
  'nest.cloud.kubernetes.discovery',
  v.object({
    enabled: setting(v.boolean(), true, 'Whether to look in Kubernetes. The other backends work regardless.'),
    backends: setting(
      v.array(backend),
      ['kubernetes'],
      'Where to look, in order. Fixed addresses come first unless `fixed` is listed.',
    ),
    instances: setting(v.record(v.string(), v.array(fixedAddress)), {}, 'Fixed addresses, as URLs, by service.'),
    namespaces: setting(
      v.array(v.pipe(v.string(), v.regex(DNS_LABEL, 'must be the name of a namespace'))),
      [],
      "The namespaces to look in. Unset, the app's own.",
    ),
    allNamespaces: setting(
      v.boolean(),
      false,
      'Looks in every namespace, whatever `namespaces` says. Needs a ClusterRole.',
    ),
    serviceLabels: setting(labelSet, {}, 'Labels that a Service must all have.'),
    filter: optional(filter, 'A SpEL text, or in code a predicate, that a Service must satisfy.'),
    primaryPortName: optional(
      v.string(),
      'The port to use of a Service that has several. Its `primary-port-name` label wins.',
    ),
    knownSecurePorts: setting(v.array(port), [443, 8443], 'Ports that speak TLS.'),
    includeNotReadyAddresses: setting(
      v.boolean(),
      false,
      'Lists unready pods too, last. Calls go to them only when none is ready.',
    ),
    includeExternalNameServices: setting(v.boolean(), false, 'Gives an ExternalName Service its one instance.'),
    addressMode: optional(
      addressMode,
      "Each pod's address, the Service's name, or its address from outside the cluster. Unset: `pod`, but in a service mesh calls go to the Service.",
    ),
    services: setting(
      v.record(
        v.string(),
        v.object({
          addressMode: optional(addressMode, 'As `address-mode`, for one service.'),
          primaryPortName: optional(v.string(), 'As `primary-port-name`, for one service. It wins over the label.'),
        }),
      ),
      {},
      'Settings by service, named `a` or `a.ns`.',
    ),
    cacheLoadingTimeoutSeconds: setting(
      integer(1, 3600),
      10,
      'How long a first look-up waits for an API server that is failing.',
    ),
    metadata: group({
      addLabels: setting(v.boolean(), true, "Puts the Service's labels in `metadata`."),
      labelsPrefix: setting(v.string(), '', 'Goes in front of each label.'),
      addAnnotations: setting(v.boolean(), true, "Puts the Service's annotations in `metadata`."),
      annotationsPrefix: setting(v.string(), '', 'Goes in front of each annotation.'),
      addPorts: setting(v.boolean(), true, "Puts each port's number in `metadata`, under its name."),
      portsPrefix: setting(v.string(), 'port.', "Goes in front of each port's name."),
      addPodLabels: setting(v.boolean(), false, "Adds each pod's labels. Needs list and watch on pods."),
      addPodAnnotations: setting(v.boolean(), false, "Adds each pod's annotations. Needs list and watch on pods."),
    }),
    dns: group({
      suffix: optional(objectName, 'What follows a bare name. Unset, `NAMESPACE.svc.` and the cluster domain.'),
      servers: setting(v.array(nameServer), [], "Name servers, as `address` or `address:port`. Unset, the system's."),
      port: optional(port, 'The port where neither the call nor an SRV record gives one. Unset, 80, or 443 for https.'),
      refresh: setting(positiveDuration, '5s', 'How often a followed name is resolved again.'),
    }),
  }),
  {
    ignored: {
      'use-endpoint-slices': 'instances always come from EndpointSlices.',
      'wait-cache-ready': 'a service is loaded at its first look-up, not at boot.',
      order: 'list the backends in order under `backends`.',
      'discovery-server-url': 'there is no discovery server.',
      'catalog-services-watch': PUSHED,
      'catalog-services-watch-delay': PUSHED,
      cacheable: 'look-ups always answer from memory.',
      blocking: 'there is one DiscoveryClient.',
      reactive: 'there is one DiscoveryClient.',
    },
  },
);

/** Spring keeps these with its balancer; here they decide what discovery gives it. */
export const addressingSettings = defineSettings(
  'nest.cloud.kubernetes.loadbalancer',
  v.object({
    mode: optional(addressMode, "Spring's name for `discovery.address-mode`, which wins."),
    clusterDomain: setting(objectName, 'cluster.local', "The cluster's DNS domain."),
    portName: optional(v.string(), 'In `service` mode, the port to prefer where no primary port is named.'),
  }),
  {
    ignored: {
      enabled: 'import LoadBalancerModule or leave it out.',
      'service-matching-strategy': "a URL's host always names the service.",
    },
  },
);

export type DiscoveryOptions = OptionsOf<typeof discoverySettings>;
export type DiscoverySettings = ValueOf<typeof discoverySettings> & {
  readonly addressing: ValueOf<typeof addressingSettings>;
};
export type AddressMode = v.InferOutput<typeof addressMode>;
