import type { ModuleMetadata } from '@nestjs/common';
import { ConfigMapModule, type ConfigMapOptions, Environment } from 'nest-cloud-kubernetes/config';
import { ExternalSources } from 'nest-cloud-kubernetes/environment/internal';
import type { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { afterTest, boot, type ProcessInput } from '../../../test/support/app.js';
import { eventually } from '../../../test/support/eventually.js';

/** Nest runs no hook after a failed boot, whose watches would otherwise go on reloading during later tests. */
const closeSources = {
  provide: 'closeSources',
  inject: [ExternalSources],
  useFactory: (sources: ExternalSources) => afterTest(() => sources.close()),
};

export async function configure(
  api: EmbeddedApiServer | undefined,
  options: ConfigMapOptions = {},
  rest: ProcessInput & ModuleMetadata & { logs?: string[] } = {},
) {
  const booted = await boot({
    ...rest,
    env: { ...api?.env, ...rest.env },
    imports: [...(rest.imports ?? []), ConfigMapModule.forRoot(options)],
    providers: [...(rest.providers ?? []), closeSources],
  });
  const environment = booted.app.get(Environment);
  const changes: (readonly string[])[] = [];
  environment.changes.subscribe((keys) => changes.push(keys));
  const values = () => Object.fromEntries(environment.keys().map((key) => [key, environment.get(key)]));
  const refusal = (text: string) =>
    eventually(() => {
      if (!environment.status.refusal?.includes(text)) throw new Error(`The refusal is: ${environment.status.refusal}`);
    });
  return { ...booted, environment, changes, values, refusal };
}
