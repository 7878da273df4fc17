import { Environment, EnvironmentModule } from 'nest-cloud-kubernetes/environment';
import { boot, type ProcessInput } from '../../../test/support/app.js';

export async function environmentOf(input: ProcessInput) {
  const { app } = await boot({ ...input, imports: [EnvironmentModule.forRoot()] });
  return app.get(Environment);
}

export function fromYaml(yaml: string, env?: Record<string, string>) {
  return environmentOf({ files: { 'application.yaml': yaml }, env });
}

export function thrownBy(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return error as Error & { code: string };
  }
  throw new Error('Nothing was thrown');
}
