import { selfSignedCertificate } from 'nest-cloud-kubernetes/testing';
import { lab } from './lab.js';
import type { PodSummary, TestNamespace } from './namespace.js';

const PROXY_USER = 1337;
const { cert, key } = selfSignedCertificate(['mesh']);

/** For a fixture's `customize`: adds the stand-in as a native sidecar. With `joinsLater` it waits for `join`. */
export function withSidecar(namespace: TestNamespace, { joinsLater = false } = {}) {
  const env = {
    POD_NAMESPACE: namespace.name,
    MESH_CERT: cert,
    MESH_KEY: key,
    MESH_JOINS_LATER: joinsLater ? '1' : '',
  };
  return ({ spec: { template } }: any) => {
    const { image, volumeMounts } = template.spec.containers[0];
    const sidecar = {
      name: 'stand-in',
      image,
      volumeMounts,
      restartPolicy: 'Always',
      command: ['node', '/app/dist/test/cluster/fixtures/stand-in-sidecar.js'],
      env: Object.entries(env).map(([name, value]) => ({ name, value })),
      securityContext: { runAsUser: PROXY_USER },
      startupProbe: { tcpSocket: { port: 15021 }, periodSeconds: 1, failureThreshold: 60 },
    };
    template.spec.initContainers = [sidecar];
  };
}

export async function join({ ip }: PodSummary): Promise<void> {
  await (await fetch(`http://${ip}:15021`)).text();
}

/**
 * Redirects a pod's traffic from the node, as Istio's CNI plugin does. Istio has a listener for each Service's port, here
 * 80, and lets all else leave as it is, such as a call to a pod's 8080.
 */
export async function redirect(namespace: TestNamespace, pod: PodSummary, direction: 'inbound' | 'outbound') {
  const { containerID } = (await namespace.get('pod', pod.name)).status.containerStatuses[0];
  const tasks = await lab('run', 'ctr', 'tasks', 'list');
  const [, pid] = new RegExp(`${containerID.replace('containerd://', '')} +(\\d+)`).exec(tasks)!;
  const rule = {
    inbound: 'PREROUTING -p tcp --dport 8080 -j REDIRECT --to-ports 15006',
    outbound: `OUTPUT -p tcp --dport 80 -m owner ! --uid-owner ${PROXY_USER} -j REDIRECT --to-ports 15001`,
  }[direction];
  await lab('run', 'nsenter', `--target=${pid}`, '--net', 'iptables', '-t', 'nat', '-A', ...rule.split(' '));
}
