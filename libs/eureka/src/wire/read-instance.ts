import { quote } from 'nest-cloud-kubernetes/core/internal';
import { type Fields, fieldsOf, flagOf, integerOf, isFields, isScalar, malformed, textOf } from './fields.js';
import {
  ACTION_TYPES,
  type DataCenter,
  type InstanceInfo,
  type LeaseInfo,
  type Metadata,
  statusNamed,
} from './instance-info.js';

// A greater number in one instance would make a Java reader reject the whole registry.
const MAX_JAVA_INT = 2 ** 31 - 1;
const MAX_PORT = 65_535;
const NO_METADATA: Metadata = Object.freeze({});
const MY_OWN: DataCenter = { name: 'MyOwn' };

/** Reads an instance in any spelling that Eureka has used, with Eureka's defaults. Throws `EUREKA_BODY_INVALID`. */
export function readInstance(value: unknown): InstanceInfo {
  const raw = fieldsOf(value, 'instance') ?? missing('instance');
  const text = (name: string): string | undefined => textOf(raw[name], name);
  const metadata = readMetadata(raw.metadata);
  const hostName = text('hostName') ?? missing('hostname');
  const ipAddr = text('ipAddr') ?? missing('ip address');
  const app = text('app')?.toUpperCase() ?? missing('appName');
  const dataCenter = readDataCenter(raw.dataCenterInfo);
  const instanceId = text('instanceId') ?? idFromMetadata(metadata, hostName);
  const [port, portEnabled] = readPort(raw, 'port');
  const [securePort, securePortEnabled] = readPort(raw, 'securePort');
  const sid = text('sid');
  return {
    id: instanceId ?? textOf(dataCenter.metadata?.['instance-id'], 'instance-id') ?? hostName,
    instanceId,
    hostName,
    app,
    ipAddr,
    sid: sid === 'na' || sid === 'unknown' ? undefined : sid,
    status: statusNamed(text('status') ?? 'UP') ?? 'UNKNOWN',
    overriddenStatus: statusNamed(text('overriddenStatus') ?? text('overriddenstatus')) ?? 'UNKNOWN',
    port: port ?? 7001,
    portEnabled: portEnabled ?? true,
    securePort: securePort ?? 7002,
    securePortEnabled: securePortEnabled ?? false,
    countryId: integerOf(raw.countryId, 'countryId', MAX_JAVA_INT) ?? 1,
    dataCenter,
    lease: readLease(fieldsOf(raw.leaseInfo, 'leaseInfo') ?? {}),
    metadata,
    appGroupName: text('appGroupName')?.toUpperCase(),
    homePageUrl: text('homePageUrl'),
    statusPageUrl: text('statusPageUrl'),
    healthCheckUrl: text('healthCheckUrl'),
    secureHealthCheckUrl: text('secureHealthCheckUrl'),
    vipAddress: text('vipAddress'),
    secureVipAddress: text('secureVipAddress'),
    lastUpdatedTimestamp: integerOf(raw.lastUpdatedTimestamp, 'lastUpdatedTimestamp') ?? Date.now(),
    lastDirtyTimestamp: integerOf(raw.lastDirtyTimestamp, 'lastDirtyTimestamp') ?? Date.now(),
    actionType: ACTION_TYPES.find((action) => action === raw.actionType),
    asgName: text('asgName'),
  };
}

/** A flat map of texts. `@class` is Java's type marker, which a reader would try to load. */
export function readMetadata(value: unknown): Metadata {
  const given = Object.entries(fieldsOf(value, 'metadata') ?? {});
  const entries = given.flatMap(([key, member]): [string, string][] => {
    if (key === '@class' || member === null) return [];
    if (key === '') throw malformed('A metadata key must not be empty');
    if (!isScalar(member)) throw malformed(`The metadata ${quote(key)} must be text, not a list or an object`);
    return [[wellFormed(key), wellFormed(String(member))]];
  });
  return entries.length === 0 ? NO_METADATA : Object.fromEntries(entries);
}

/** Strict JSON readers refuse half a surrogate pair. */
function wellFormed(text: string): string {
  return text.replace(/\p{Cs}/gu, '\ufffd');
}

function missing(what: string): never {
  throw malformed(`Missing ${what}`);
}

/** Where Spring's clients put the id before Eureka had a field for it. */
function idFromMetadata(metadata: Metadata, hostName: string): string | undefined {
  const id = textOf(metadata.instanceId, 'metadata.instanceId');
  return id === undefined || id.startsWith(hostName) ? id : textOf(`${hostName}:${id}`, 'instanceId');
}

function readPort(raw: Fields, name: string): [port: number | undefined, enabled: boolean | undefined] {
  const value = raw[name];
  if (!isFields(value)) return [integerOf(value, name, MAX_PORT), undefined];
  return [integerOf(value.$, name, MAX_PORT), flagOf(value['@enabled'], `${name}.@enabled`)];
}

function readDataCenter(value: unknown): DataCenter {
  const raw = fieldsOf(value, 'dataCenterInfo') ?? missing('dataCenterInfo');
  const name = textOf(raw.name, 'dataCenterInfo.name') ?? missing('dataCenterInfo Name');
  if (name === 'MyOwn') return MY_OWN;
  if (name === 'Netflix') return { name };
  if (name === 'Amazon') return { name, metadata: readMetadata(raw.metadata) };
  throw malformed('dataCenterInfo.name must be MyOwn, Netflix or Amazon');
}

function readLease(raw: Fields): LeaseInfo {
  const stamp = (name: string): number => integerOf(raw[name], `leaseInfo.${name}`) ?? 0;
  const seconds = (name: string): number | undefined => integerOf(raw[name], `leaseInfo.${name}`, MAX_JAVA_INT);
  return {
    renewalIntervalInSecs: seconds('renewalIntervalInSecs') || 30,
    durationInSecs: seconds('durationInSecs') || 90,
    registrationTimestamp: stamp('registrationTimestamp'),
    lastRenewalTimestamp: stamp('lastRenewalTimestamp') || stamp('renewalTimestamp'),
    evictionTimestamp: stamp('evictionTimestamp'),
    serviceUpTimestamp: stamp('serviceUpTimestamp'),
  };
}
