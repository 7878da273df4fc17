// `npm run minikube`: builds the samples' image in minikube, deploys k8s/, and prints where the consumer answers.
// Plain JavaScript with no dependencies, since the build happens inside minikube and nothing need be installed here.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const ROOT = join(import.meta.dirname, '..');
const IMAGE = 'nest-cloud-samples';
const NAMESPACE = 'nest-cloud-samples';
const TOOLS = {
  minikube: 'https://minikube.sigs.k8s.io/docs/start/',
  kubectl: 'https://kubernetes.io/docs/tasks/tools/',
};
// minikube names the context after its profile. The current context may be any cluster, so it is never used.
const profile = process.env.MINIKUBE_PROFILE || 'minikube';
const minikube = ['minikube', `--profile=${profile}`];
const kubectl = ['kubectl', `--context=${profile}`, `--namespace=${NAMESPACE}`];

function run([program, ...args], stdout = 'inherit') {
  const result = spawnSync(program, args, { cwd: ROOT, stdio: ['ignore', stdout, 'inherit'], encoding: 'utf8' });
  if (result.status !== 0) throw new Error(`This failed: ${program} ${args.join(' ')}`);
  return result.stdout?.trim();
}

function checkTools() {
  const missing = Object.entries(TOOLS).filter(([tool]) => spawnSync(tool, ['help']).error);
  if (missing.length === 0) return;
  throw new Error(missing.map(([tool, url]) => `${tool} is not on the PATH. Install it: ${url}`).join('\n'));
}

function ensureRunning() {
  const [program, ...args] = minikube;
  if (spawnSync(program, [...args, 'status']).status !== 0) run([...minikube, 'start', '--keep-context']);
}

/** Under a new tag each time, or the Deployments would see no change and keep their old pods. */
function build() {
  const tag = `build-${Date.now()}`;
  run([...minikube, 'image', 'build', `--tag=${IMAGE}:${tag}`, '.']);
  // Its exit code alone is not to be trusted.
  if (!run([...minikube, 'image', 'ls'], 'pipe').includes(`${IMAGE}:${tag}`))
    throw new Error('The build made no image.');
  return tag;
}

function deploy(tag) {
  const overlay = realpathSync(mkdtempSync(join(tmpdir(), 'samples-')));
  const files = {
    'namespace.yaml': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
    'kustomization.yaml': {
      namespace: NAMESPACE,
      resources: ['namespace.yaml', relative(overlay, join(ROOT, 'k8s'))],
      images: [{ name: IMAGE, newTag: tag }],
    },
  };
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(overlay, name), JSON.stringify(content));
    run([...kubectl, 'apply', '--kustomize', overlay]);
  } finally {
    rmSync(overlay, { recursive: true });
  }
  for (const app of ['provider', 'consumer'])
    run([...kubectl, 'rollout', 'status', `deployment/${app}`, '--timeout=5m']);
}

async function answers(url) {
  for (let attempt = 0; attempt < 10; attempt++) {
    const response = await fetch(url, { signal: AbortSignal.timeout(2000) }).catch(() => undefined);
    if (response?.ok) return true;
    await delay(1000);
  }
  return false;
}

// Not `minikube service`: with some drivers that opens a tunnel and never returns.
async function printAddress() {
  const port = run([...kubectl, 'get', 'service/consumer', '--output=jsonpath={.spec.ports[0].nodePort}'], 'pipe');
  let url = `http://${run([...minikube, 'ip'], 'pipe')}:${port}`;
  if (await answers(`${url}/health/readiness`)) {
    console.log(`\nThe consumer answers at ${url}`);
  } else {
    console.log(`\n${url} is out of reach from here, as is usual with Docker Desktop. In another terminal, run:`);
    console.log(`  ${kubectl.join(' ')} port-forward service/consumer 8080:80\nThen:`);
    url = 'http://127.0.0.1:8080';
  }
  for (const path of ['service', 'instance?name=provider', 'message/send/hello'])
    console.log(`  curl '${url}/${path}'`);
  console.log(`Change the greeting:\n  ${kubectl.join(' ')} edit configmap provider`);
  console.log(`Remove it all:\n  kubectl --context=${profile} delete namespace ${NAMESPACE}`);
}

try {
  checkTools();
  ensureRunning();
  deploy(build());
  await printAddress();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
