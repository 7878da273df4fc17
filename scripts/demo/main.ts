import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { EmbeddedApiServer } from 'nest-cloud-kubernetes/testing';
import { Stage } from './stage.js';
import { stayUp } from './stay-up.js';
import { STEPS } from './steps.js';

// `npm start`: the samples at work on the embedded API server, with no cluster.
const interrupted = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupted.abort());

const stage = new Stage(await EmbeddedApiServer.start());
try {
  console.log(`An embedded Kubernetes API server listens on ${stage.api.url}`);
  for (const [index, [title, run]] of STEPS.entries()) {
    interrupted.signal.throwIfAborted();
    console.log(`\n${index + 1}. ${title}`);
    await run(stage);
  }
  console.log('\nEvery step worked.');
  if (process.stdout.isTTY) await stayUp(stage, interrupted.signal);
} catch (error) {
  console.error(interrupted.signal.aborted ? 'Interrupted.' : `The step failed: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await stage.close();
}
