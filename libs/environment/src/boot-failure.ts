import type { ModulesContainer } from '@nestjs/core';
import { onProviderFailure } from 'nest-cloud-kubernetes/runtime/internal';

/** The first provider that cannot be built. Nest runs no hook then, and with `abortOnError: false` the process lives on. */
export class BootFailure {
  readonly #listeners: ((error: unknown) => void)[] = [];
  #failure: { readonly error: unknown } | undefined;

  constructor(modules: ModulesContainer) {
    onProviderFailure(modules, (error) => {
      this.#failure ??= { error };
      for (const listener of this.#listeners.splice(0)) listener(error);
    });
  }

  /** Other providers go on being built after a failure, so a listener that comes late is called at once. */
  listen(listener: (error: unknown) => void): void {
    if (this.#failure) listener(this.#failure.error);
    else this.#listeners.push(listener);
  }
}
