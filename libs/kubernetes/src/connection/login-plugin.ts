import { execFile } from 'node:child_process';
import { NestCloudError, quote } from 'nest-cloud-kubernetes/core/internal';
import * as v from 'valibot';
import { type Credentials, hasExpired } from './connection.js';

/** A kubeconfig user's `exec`. */
export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command?: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
}

/** A kubeconfig's exec plugin, and its last answer. As in client-go, one that names no expiry holds until a 401. */
export class LoginPlugin {
  #last: Credentials | undefined;

  async login(exec: ExecConfig, cluster: object, rejected: boolean, signal: AbortSignal): Promise<Credentials> {
    if (this.#last && !rejected && !hasExpired(this.#last)) return this.#last;
    this.#last = undefined;
    return (this.#last = parseCredential(await run(exec, cluster, signal)));
  }
}

export function noCredentials(reason: string): NestCloudError {
  return new NestCloudError(
    'KUBERNETES_CREDENTIALS',
    `The kubeconfig gave no credentials: ${reason}. Log in again, as you would for kubectl.`,
  );
}

async function run(exec: ExecConfig, cluster: object, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const { apiVersion, command, args } = exec;
  if (!command) throw noCredentials('its plugin has no command');
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? cluster : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
  };
  return new Promise((resolve, reject) => {
    const child = execFile(command, args ?? [], { env, signal }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      // The signal's own SIGTERM may be ignored.
      child.kill('SIGKILL');
      reject(noCredentials(whyFailed(exec, error.code ?? error.signal, stderr)));
    });
    // A plugin that prompts all the same then fails at once.
    child.stdin?.destroy();
  });
}

/** Node's own message would quote the arguments, which may hold a secret. */
function whyFailed({ command = '', installHint }: ExecConfig, code: unknown, stderr: string): string {
  const plugin = `its plugin ${quote(command)}`;
  if (code === 'ENOENT') return `${plugin} is not installed${installHint ? ` (${quote(installHint.trim())})` : ''}`;
  return `${plugin} failed with ${String(code)}${stderr.trim() && `: ${quote(stderr.trim())}`}`;
}

function parseCredential(output: string): Credentials {
  const text = v.nullish(v.string());
  const status = v.object({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: text });
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), v.object({ status })), output);
  const {
    token,
    clientCertificateData: cert,
    clientKeyData: key,
    expirationTimestamp,
  } = parsed.success ? parsed.output.status : {};
  // The output is never quoted, since it may hold a token.
  if (!token && !(cert && key)) throw noCredentials('its plugin printed no ExecCredential');
  return {
    headers: token ? { authorization: `Bearer ${token.trim()}` } : {},
    tls: cert && key ? { cert, key } : {},
    expiresAt: Date.parse(expirationTimestamp ?? '') || undefined,
  };
}
