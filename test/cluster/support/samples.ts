import { writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { folderWith } from '../../support/app.js';
import { describeUnless } from '../../support/programs.js';
import { ROOT } from './commands.js';
import { lab } from './lab.js';
import type { TestNamespace } from './namespace.js';

/** The name under which the manifests in k8s/ know the Dockerfile's image. */
const IMAGE = 'nest-cloud-samples';
const { TEST_CLUSTER_LAB, TEST_CLUSTER_IMAGE, TEST_CLUSTER_CONTEXT, TEST_CLUSTER_RUN } = process.env;

/** Tests that deploy the Dockerfile's image. They reach pods with `getFromPod`, which works on any cluster. */
export function describeSamples(title: string, body: () => void) {
  const canRun = TEST_CLUSTER_LAB ? TEST_CLUSTER_LAB === 'full' : TEST_CLUSTER_CONTEXT && TEST_CLUSTER_IMAGE;
  describeUnless(!canRun && 'a lab cluster that runs pods, or a named one and TEST_CLUSTER_IMAGE', title, body);
}

/** Builds the Dockerfile into the lab, once a run, and returns the name that the manifests use. */
export async function samplesImage() {
  const images = ['run', 'ctr', 'images'];
  const built = `docker.io/library/${IMAGE}:run-${TEST_CLUSTER_RUN}`;
  if (!(await lab(...images, 'list', '--quiet')).includes(built)) {
    await lab('build', built, ROOT);
    await lab(...images, 'tag', '--force', built, `docker.io/library/${IMAGE}:local`);
  }
  return `${IMAGE}:local`;
}

/** `kubectl apply -k FOLDER`, with the Dockerfile's image. */
export async function deploySamples(namespace: TestNamespace, folder = 'k8s') {
  if (TEST_CLUSTER_LAB) await samplesImage();
  await namespace.kubectl('apply', '-k', TEST_CLUSTER_LAB ? folder : withOwnImage(folder));
}

/** A GET through the API server's proxy, parsed as JSON. It rejects unless the status is 2xx. */
export async function getFromPod(namespace: TestNamespace, pod: string, port: number, path: string) {
  const proxy = `/api/v1/namespaces/${namespace.name}/pods/${pod}:${port}/proxy`;
  return JSON.parse(await namespace.kubectl('get', `--raw=${proxy}${path}`, '--request-timeout=30s'));
}

function withOwnImage(folder: string) {
  const overlay = folderWith();
  const [, newName, newTag = 'latest'] = /^(.+?)(?::([^:/]+))?$/.exec(TEST_CLUSTER_IMAGE ?? '') ?? [];
  const kustomization = {
    resources: [relative(overlay, resolve(ROOT, folder))],
    images: [{ name: IMAGE, newName, newTag }],
  };
  writeFileSync(join(overlay, 'kustomization.yaml'), JSON.stringify(kustomization));
  return overlay;
}
