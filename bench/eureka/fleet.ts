import { createHash } from 'node:crypto';
import type { ServerProcess } from './server-process.js';

const APPLICATIONS = 500;
const DIRTY = 1_700_000_000_000;

export interface Member {
  readonly app: string;
  readonly id: string;
  readonly record: object;
}

/** An instance as a Spring app in a pod registers it. Its name is random-looking, so it compresses as real ones do. */
export function member(serial: number): Member {
  const name = `service-${serial % APPLICATIONS}`;
  const ip = `10.${(serial >> 16) & 255}.${(serial >> 8) & 255}.${serial & 255}`;
  const id = `${name}-${createHash('sha256').update(String(serial)).digest('hex').slice(0, 10)}:${name}:8080`;
  const record = {
    instanceId: id,
    hostName: ip,
    app: name.toUpperCase(),
    ipAddr: ip,
    port: { $: 8080, '@enabled': 'true' },
    securePort: { $: 443, '@enabled': 'false' },
    dataCenterInfo: { name: 'MyOwn' },
    metadata: { 'management.port': '8080', zone: `zone-${serial % 3}` },
    homePageUrl: `http://${ip}:8080/`,
    statusPageUrl: `http://${ip}:8080/actuator/info`,
    healthCheckUrl: `http://${ip}:8080/actuator/health`,
    vipAddress: name,
    secureVipAddress: name,
    lastUpdatedTimestamp: DIRTY,
    lastDirtyTimestamp: DIRTY,
  };
  return { app: record.app, id, record };
}

export function register(server: ServerProcess, { app, record }: Member): Promise<void> {
  return server.call('POST', `/eureka/apps/${app}`, JSON.stringify({ instance: record }));
}

export function renew(server: ServerProcess, { app, id }: Member): Promise<void> {
  return server.call('PUT', `/eureka/apps/${app}/${id}?status=UP&lastDirtyTimestamp=${DIRTY}`);
}

export function cancel(server: ServerProcess, { app, id }: Member): Promise<void> {
  return server.call('DELETE', `/eureka/apps/${app}/${id}`);
}
