import { hostname, networkInterfaces } from 'node:os';
import { hostAndPort, type ManagementAddress } from 'nest-cloud-kubernetes/core/internal';
import type { InstanceSettings } from '../settings.js';
import type { InstanceInfo } from '../wire/instance-info.js';
import { readInstance } from '../wire/read-instance.js';

/** Where the app takes calls. */
export interface Listener {
  readonly address?: string;
  readonly port: number;
  readonly tls: boolean;
}

export interface Identity {
  readonly name: string;
  /** A pod's host name resolves nowhere else, so there the address is registered. */
  readonly inPod: boolean;
}

/** An app without `HealthModule` may serve these itself. */
const USUAL_PATHS: ManagementAddress = {
  server: undefined,
  healthPath: '/health',
  infoPath: '/info',
  appHealthPath: '/health',
};

/** This process as Eureka should list it. Throws `EUREKA_BODY_INVALID` for what a server would refuse. */
export function describeSelf(
  settings: InstanceSettings,
  identity: Identity,
  listener: Listener,
  management = USUAL_PATHS,
): InstanceInfo {
  const { name } = identity;
  const bound = soleAddress(listener.address);
  const ipAddr = settings.ipAddress ?? bound ?? firstAddress();
  const preferIp = settings.preferIpAddress ?? (!settings.hostname && (identity.inPod || bound !== undefined));
  const hostName = preferIp ? ipAddr : (settings.hostname ?? hostname());
  const plain = settings.nonSecurePortEnabled ?? !listener.tls;
  const secure = settings.securePortEnabled ?? listener.tls;
  const port = settings.nonSecurePort ?? listener.port;
  const securePort = settings.securePort ?? (secure ? listener.port : 443);
  const secureOrigin = `https://${hostAndPort(hostName, securePort)}`;
  const origin = plain ? `http://${hostAndPort(hostName, port)}` : secureOrigin;
  const mainPort = plain ? port : securePort;
  const { server, infoPath, healthPath, appHealthPath } = management;
  const { statusPageUrlPath = infoPath, healthCheckUrlPath } = settings;
  // A management port that is bound apart from the app does not answer under the app's name.
  const managementHost = (server?.address !== ipAddr && soleAddress(server?.address)) || hostName;
  const managementOrigin = server ? `http://${hostAndPort(managementHost, server.port)}` : origin;
  return readInstance({
    instanceId: settings.instanceId ?? `${hostName}:${name}:${mainPort}`,
    hostName,
    app: name,
    ipAddr,
    port: { $: port, '@enabled': plain },
    securePort: { $: securePort, '@enabled': secure },
    dataCenterInfo: { name: 'MyOwn' },
    leaseInfo: {
      renewalIntervalInSecs: Math.ceil(settings.leaseRenewalIntervalInSeconds),
      durationInSecs: Math.ceil(settings.leaseExpirationDurationInSeconds),
    },
    metadata: { 'management.port': server?.port ?? mainPort, ...settings.metadataMap },
    appGroupName: settings.appGroupName,
    homePageUrl: settings.homePageUrl ?? origin + settings.homePageUrlPath,
    statusPageUrl: settings.statusPageUrl ?? managementOrigin + statusPageUrlPath,
    healthCheckUrl: settings.healthCheckUrl ?? managementOrigin + (healthCheckUrlPath ?? healthPath),
    secureHealthCheckUrl:
      settings.secureHealthCheckUrl ?? (secure ? secureOrigin + (healthCheckUrlPath ?? appHealthPath) : null),
    vipAddress: settings.virtualHostName ?? name,
    secureVipAddress: settings.secureVirtualHostName ?? name,
  });
}

function soleAddress(address: string | undefined): string | undefined {
  return address === '::' || address === '0.0.0.0' ? undefined : address;
}

function firstAddress(): string {
  const all = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  const routable = all.filter(({ internal, scopeid }) => !internal && !scopeid);
  return (routable.find(({ family }) => family === 'IPv4') ?? routable[0])?.address ?? '127.0.0.1';
}
