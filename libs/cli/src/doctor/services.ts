import { type ServiceQuery, type ServiceState } from 'nest-cloud-kubernetes/core/internal';
import { CompositeDiscoveryClient } from 'nest-cloud-kubernetes/runtime/internal';
import { ConfiguredBackends } from 'nest-cloud-kubernetes/discovery/internal';
import type { App } from '../app/app.js';
import { discoverySettingsOf } from '../app/needs.js';
import type { Visit } from './connection.js';
import type { Report } from './report.js';

/** Looks each named service up, through the app's own backends and filters. It calls none of them. */
export async function checkServices(app: App, { command, report, cluster, pod }: Visit): Promise<void> {
  const { services, instances } = discoverySettingsOf(app) ?? {};
  const names = new Set([...command.services, ...Object.keys({ ...services, ...instances })]);
  const queries = [...app.services, ...Array.from(names, queryOf)];
  if (queries.length === 0) return report.add('note', 'The app names none. --service NAME checks one.');

  const configured = new ConfiguredBackends(app.environment, app.options.discovery ?? {}, cluster, pod, report);
  const discovery = new CompositeDiscoveryClient(report);
  discovery.use(configured.backends.value);
  for (const query of queries) {
    const state = await discovery.getState(query);
    if (app.hasRegistry && state.absence?.reason === 'unknown-service')
      report.add('note', `${query.serviceId}: it is no Service, and the app's registry is not asked here.`);
    else describe(query.serviceId, state, report);
  }
  discovery.close();
  configured.close();
}

/** Reads `NAME` and `NAME:PORT`. */
function queryOf(text: string): ServiceQuery {
  const [serviceId = '', port] = text.split(':');
  return { serviceId, port: Number(port) || port, scheme: 'http' };
}

function describe(name: string, { instances, absence, backend }: ServiceState, report: Report): void {
  const [first] = instances;
  const ready = instances.filter((instance) => instance.ready).length;
  if (!first) report.error(`${name}: ${absence?.message}`);
  else if (backend === 'fixed') report.add('note', `${name}: fixed addresses such as ${first.uri} hide its Service.`);
  else report.add(ready > 0 ? 'ok' : 'warn', `${name}: ${ready} of ${instances.length} ready, such as ${first.uri}`);
}
