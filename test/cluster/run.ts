import { readFileSync } from 'node:fs';
import { exitCodeOf, output, ROOT } from './support/commands.js';
import { lab, labLacks, runInLab, withLab } from './support/lab.js';

// `npm run test:cluster`: finds or starts a cluster, and runs jest against it. See docs/cluster-tests.md.
const jest = [
  '--experimental-vm-modules',
  '--disable-warning=ExperimentalWarning',
  'node_modules/jest/bin/jest.js',
  '--config=test/cluster/jest.config.js',
  ...process.argv.slice(2),
];

/** The lab has no way out, so the Dockerfile's steps that download run beforehand, if a chosen test needs the image. */
async function downloadForImage(): Promise<void> {
  const files = (await output(process.execPath, [...jest, '--listTests'])).split('\n').filter(Boolean);
  if (!files.some((file) => readFileSync(file, 'utf8').includes('support/samples.js'))) return;
  console.log("Preparing the image's dependencies...");
  await lab('prebuild', 'runtime-dependencies', ROOT);
}

async function run(): Promise<number> {
  if (process.env.TEST_CLUSTER_CONTEXT) {
    return exitCodeOf(process.execPath, jest, { env: { TEST_CLUSTER_KUBECONFIG: process.env.KUBECONFIG } });
  }
  const lacking = await labLacks();
  if (lacking) {
    console.error(`No cluster can start here without ${lacking}. Name one with TEST_CLUSTER_CONTEXT.`);
    return exitCodeOf(process.execPath, jest);
  }
  return withLab(process.env.LAB_MODE === 'api' ? 'api' : 'full', async (mode) => {
    if (mode === 'full') await downloadForImage();
    process.env.TEST_CLUSTER_RUN = String(Date.now());
    return runInLab(mode, jest);
  });
}

process.exitCode = await run();
