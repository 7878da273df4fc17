import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { type App, readApp } from '../app/app.js';
import type { Command } from '../command.js';
import { connect } from './connection.js';
import { checkMesh } from './mesh.js';
import { checkPermissions } from './permissions.js';
import { Report } from './report.js';
import { checkServices } from './services.js';
import { checkSources } from './sources.js';

/** Checks an app against a cluster, in which it changes nothing. */
export async function doctor(command: Command): Promise<Report> {
  const report = new Report();
  /** A check that throws is a finding, and the others go on. */
  const section = <T>(title: string, check: () => Promise<T>): Promise<T | undefined> => {
    report.section(title);
    return check().catch((error: unknown) => {
      report.error(messageOf(error));
      return undefined;
    });
  };

  const local = await section('Settings', async () => describe(await readApp(command, report), report));
  if (!local?.usesKubernetes) return report;
  const visit = await section('Connection', () => connect(local, command, report));
  if (!visit) return report;

  // Sources come first, because they may hold settings that decide what else is needed.
  const environment = await section('Sources', () => checkSources(local, visit));
  const app = { ...local, environment: environment ?? local.environment };
  await section('Permissions', () => checkPermissions(app, visit));
  if (app.options.discovery) {
    await section('Services', () => checkServices(app, visit));
    await section('Service mesh', () => checkMesh(app, visit));
  }
  await visit.cluster.close();
  return report;
}

function describe(app: App, report: Report): App {
  const name = app.boot.applicationName ?? 'An app without nest.application.name';
  report.add('ok', `${name}, with the profiles: ${app.boot.profiles.join(', ')}`);
  for (const caveat of app.caveats) report.warn(caveat);
  if (!app.usesKubernetes) report.warn('nest.cloud.kubernetes.enabled is false, so there is nothing to check.');
  return app;
}
