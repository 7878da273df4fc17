import type { Log } from 'nest-cloud-kubernetes/core/internal';
import { BootEnvironment } from 'nest-cloud-kubernetes/environment/internal';
import type { Command } from '../command.js';

// These make the process count as a pod. Nothing can connect to port 0, should the app's own files try.
export const POD_VARIABLES = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '0' };

/**
 * Gives this process the app's folder, arguments and variables. It has to be the process itself, because the app's
 * files may look at it while they load, as `ProfileModule.when` does.
 */
export class Surroundings {
  /** The settings of this machine as it is. They decide how `doctor` connects. */
  readonly machine: BootEnvironment;
  readonly #settings: readonly string[];

  constructor(
    { dir, local, context, settings }: Command,
    private readonly log: Log,
  ) {
    process.chdir(dir);
    this.#settings = settings;
    const prefix = '--nest.cloud.kubernetes';
    this.machine = this.read(context ? [`${prefix}.enabled=true`, `${prefix}.client.context=${context}`] : []);
    if (!local && !this.machine.inPod) Object.assign(process.env, POD_VARIABLES);
  }

  /** The first stage of the app's settings, with `overrides` above all else. */
  read(overrides: readonly string[] = []): BootEnvironment {
    const program = process.argv.slice(0, 2);
    process.argv = [...program, ...this.#settings, ...overrides];
    const boot = new BootEnvironment(this.log);
    process.argv = [...program, ...this.#settings];
    return boot;
  }
}
