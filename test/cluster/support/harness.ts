import { afterAll, beforeAll } from '@jest/globals';
import { eventually } from '../../support/eventually.js';
import { describeUnless } from '../../support/programs.js';
import { CONTEXT, kubectl } from './kubectl.js';
import { lab } from './lab.js';
import { TestNamespace } from './namespace.js';

export { deployFixture, type FixtureOptions } from './fixture.js';
export { CONTEXT, KUBECONFIG, kubectl } from './kubectl.js';
export { lab, NODE_IP } from './lab.js';
export { type Connection, type PodSummary, type RoleRule, TestNamespace } from './namespace.js';

const labMode = process.env.TEST_CLUSTER_LAB;

/** Tests that need only an API server, and disturb nothing outside their namespace. */
export function describeCluster(title: string, body: () => void) {
  describeUnless(!CONTEXT && 'a cluster', title, body);
}

/** Tests that need the lab's control plane: they signal it, or listen on `NODE_IP`. */
export function describeLab(title: string, body: () => void) {
  describeUnless(!labMode && 'the lab cluster', title, body);
}

/** Tests that run pods in the lab, and dial them. */
export function describePods(title: string, body: () => void) {
  describeUnless(labMode !== 'full' && 'a lab cluster that runs pods', title, body);
}

/** A namespace that exists during the tests of the `describe` in which this is called. */
export function useNamespace() {
  const namespace = new TestNamespace();
  beforeAll(() => namespace.create());
  afterAll(() => namespace.remove());
  return namespace;
}

let apiServerState: 'running' | 'frozen' | 'killed' = 'running';

/** The lab's API server. A test that disturbs it should begin with `afterTest(apiServer.restore)`. */
export const apiServer = {
  freeze: async () => {
    await lab('signal', 'STOP', 'apiserver');
    apiServerState = 'frozen';
  },
  kill: async () => {
    await lab('signal', 'KILL', 'apiserver');
    apiServerState = 'killed';
  },
  /** Thaws it or starts it again, as needed, and waits until it is ready. */
  restore: async () => {
    if (apiServerState === 'frozen') await lab('signal', 'CONT', 'apiserver');
    if (apiServerState === 'killed') await lab('start', 'apiserver');
    apiServerState = 'running';
    await eventually(() => kubectl(['get', '--raw=/readyz', '--request-timeout=5s']), 120_000);
  },
};
