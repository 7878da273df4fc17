import { BehaviorSubject } from 'rxjs';
import { listeningPorts, SOCKET_TABLES } from './listening-ports.js';

/** The ports on which each mesh takes a pod's redirected traffic, and one more that tells Istio's two kinds apart. */
const SIGNS: readonly (readonly [mesh: string, ports: readonly number[]])[] = [
  ["Istio's sidecar", [15001, 15006, 15021]],
  ["Istio's sidecar", [15001, 15006, 15090]],
  ["Istio's ambient mode", [15001, 15006, 15008]],
  ["Linkerd's proxy", [4140, 4143]],
];

// A running pod can be enrolled in Istio's ambient mode.
const LOOK_EVERY_MS = 10_000;
// A burst of first look-ups shares one look.
const FRESH_MS = 100;
// Files are read on the thread pool, which the app's own work may fill.
const PATIENCE_MS = 1000;

/**
 * Finds out, with no RBAC, that this pod is in a service mesh. The finding stands from then on: a proxy that restarts
 * closes its ports for a while, and a Service's address works without a mesh too.
 */
export class MeshWatch {
  readonly found = new BehaviorSubject<string | undefined>(undefined);
  readonly #timer: NodeJS.Timeout;
  #looking: Promise<void> | undefined;
  #lookedAt = -Infinity;
  #done = false;

  constructor(private readonly tables: readonly string[] = SOCKET_TABLES) {
    this.#timer = setInterval(() => void this.look(), LOOK_EVERY_MS).unref();
    void this.look();
  }

  /** Settles within a second, and never rejects. It gives nothing to wait for if `found` is current. */
  look(): Promise<void> | undefined {
    if (this.#done || performance.now() - this.#lookedAt < FRESH_MS) return undefined;
    return (this.#looking ??= new Promise((resolve) => {
      const patience = setTimeout(resolve, PATIENCE_MS).unref();
      void listeningPorts(this.tables).then((ports) => {
        clearTimeout(patience);
        this.#judge(ports);
        resolve();
      });
    }));
  }

  close(): void {
    this.#done = true;
    clearInterval(this.#timer);
  }

  #judge(listening: ReadonlySet<number>): void {
    this.#looking = undefined;
    this.#lookedAt = performance.now();
    const [mesh] = SIGNS.find(([, ports]) => ports.every((port) => listening.has(port))) ?? [];
    if (!mesh || this.#done) return;
    this.close();
    this.found.next(mesh);
  }
}
