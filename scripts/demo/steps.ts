import { setTimeout as delay } from 'node:timers/promises';
import type { Receipt } from '../../apps/consumer/src/provider.client.js';
import type { Provider, Stage } from './stage.js';

const PATIENCE_MS = 30_000;

/** Each step prints what it saw, and throws if that is not what its title says. */
export const STEPS: readonly [title: string, run: (stage: Stage) => Promise<void>][] = [
  ['Three providers and a consumer start, as real processes', start],
  ['Calls to http://provider spread over all three', spread],
  ['A provider stops under load, and no call is lost', stopProvider],
  ['An edit of the ConfigMap arrives, with no restart', editGreeting],
];

export async function call({ consumerUrl }: Stage): Promise<Receipt> {
  const response = await fetch(`${consumerUrl}/message/send/hello`, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(`A call failed with ${response.status}: ${await response.text()}`);
  return (await response.json()) as Receipt;
}

async function start(stage: Stage): Promise<void> {
  stage.setGreeting('Hello');
  await Promise.all([stage.startProvider(), stage.startProvider(), stage.startProvider(), stage.startConsumer()]);
  show(JSON.stringify(await call(stage)));
}

async function spread(stage: Stage): Promise<void> {
  const receipts = await callUntil(stage, (all) => all.length >= 90 && podsOf(all).size === 3);
  showShares(receipts);
}

async function stopProvider(stage: Stage): Promise<void> {
  const { pod, process } = stage.providers.pop() as Provider;
  let stopped = false;
  const stop = async (): Promise<number | null> => {
    await delay(300);
    // Kubernetes does both at once, so calls still arrive after the signal.
    pod.terminate();
    const exitCode = await process.stop();
    pod.remove();
    await delay(300);
    stopped = true;
    return exitCode;
  };
  const callers = Array.from({ length: 4 }, () => callUntil(stage, () => stopped));
  const [exitCode, ...batches] = await Promise.all([stop(), ...callers]);
  if (exitCode !== 0) throw new Error(`The provider exited with ${exitCode}.`);
  showShares(batches.flat());
  show(`${process.name} drained and exited; all ${batches.flat().length} calls were answered`);
}

async function editGreeting(stage: Stage): Promise<void> {
  const text = 'Good morning';
  const edited = (all: Receipt[]): Set<string> => podsOf(all.filter(({ greeting }) => greeting === text));
  stage.setGreeting(text);
  const receipts = await callUntil(stage, (all) => edited(all).size === stage.providers.length);
  for (const pod of edited(receipts)) show(`${pod} now says "${text}"`);
}

async function callUntil(stage: Stage, done: (receipts: Receipt[]) => boolean): Promise<Receipt[]> {
  const deadline = performance.now() + PATIENCE_MS;
  const receipts: Receipt[] = [];
  while (!done(receipts)) {
    if (performance.now() > deadline) throw new Error(`It had not happened after ${receipts.length} calls.`);
    receipts.push(await call(stage));
  }
  return receipts;
}

function podsOf(receipts: Receipt[]): Set<string> {
  return new Set(receipts.map(({ pod }) => pod).sort());
}

function showShares(receipts: Receipt[]): void {
  for (const name of podsOf(receipts)) {
    const calls = receipts.filter(({ pod }) => pod === name).length;
    show(`${name} ${'#'.repeat(Math.ceil((60 * calls) / receipts.length))} ${calls}`);
  }
}

function show(line: string): void {
  console.log(`   ${line}`);
}
