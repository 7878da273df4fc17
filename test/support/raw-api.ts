import { createInterface } from 'node:readline';
import { Agent, request } from 'undici';
import { afterTest } from './app.js';
import { eventually } from './eventually.js';

export interface RawConnection {
  masterUrl: string;
  oauthToken?: string;
  caCertData?: string;
}

/** A client that shares no code with the package's own, and shows an API server's answers as they are. */
export function rawApi({ masterUrl, oauthToken, caCertData }: RawConnection) {
  const dispatcher = new Agent({ connect: { ca: caCertData } });
  afterTest(() => dispatcher.destroy());
  const open = (method: string, path: string, body?: unknown, headers?: Record<string, string>) =>
    request(masterUrl + path, {
      dispatcher,
      method,
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        authorization: oauthToken && `Bearer ${oauthToken}`,
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
        ...headers,
      },
    });

  async function send(...args: Parameters<typeof open>) {
    const { statusCode, headers, body } = await open(...args);
    return { status: statusCode, headers, body: (await body.json()) as any };
  }

  /** `path` must end in a query. */
  async function watch(path: string) {
    const { statusCode, body } = await open('GET', `${path}&watch=true`);
    const lines: string[] = [];
    const state = { status: statusCode, lines, chunks: 0, end: undefined as 'clean' | 'error' | undefined };
    createInterface(body)
      .on('line', (line) => lines.push(line))
      .on('error', () => (state.end = 'error'));
    body.on('data', () => state.chunks++).on('end', () => (state.end = 'clean'));
    /** Waits for at least `count` events, and returns all so far. */
    const events = (count: number) =>
      eventually(() => {
        if (lines.length < count) throw new Error(`Only ${lines.length} of ${count} events came: ${lines.join('\n')}`);
        return lines.map((line) => JSON.parse(line));
      });
    return Object.assign(state, { events, close: () => void body.on('error', () => {}).destroy() });
  }

  return {
    send,
    watch,
    get: (path: string, headers?: Record<string, string>) => send('GET', path, undefined, headers),
  };
}
