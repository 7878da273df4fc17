import type { InjectionToken } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';

/**
 * Stops the boot if several imports of the global module `type` provide `token`. Nest would build each, and inject
 * whichever it finds first: a feature module's required Secret would never be read.
 */
export function refuseSecondImport(
  modules: ModulesContainer,
  type: { readonly name: string },
  token: InjectionToken,
  advice = '',
): void {
  const imports = [...modules.values()].filter(({ metatype, providers }) => metatype === type && providers.has(token));
  if (imports.length <= 1) return;
  throw new NestCloudError(
    'MODULE_DUPLICATE',
    `${type.name} is imported ${imports.length === 2 ? 'twice' : `${imports.length} times`}, but it is global and ` +
      `an app has one. Keep one ${type.name}.forRoot(), in the root module and with any options of the others. ` +
      `Feature modules inject its providers without importing it.${advice && ` ${advice}`}`,
  );
}
