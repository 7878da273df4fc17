import { createReadStream } from 'node:fs';

/** The containers of a pod share one network, so these list a sidecar's sockets too. */
export const SOCKET_TABLES = ['/proc/net/tcp', '/proc/net/tcp6'];

// As in `0: 00000000:3A99 00000000:0000 0A`: the own address and port, the peer's, and the state.
const ROW = /^ *\d+: [\dA-F]+:([\dA-F]{4}) \S+ ([\dA-F]{2}) /gm;
const LISTENING = '0A';

/** The TCP ports on which any process of this pod listens. A table that cannot be read has none. */
export async function listeningPorts(tables: readonly string[]): Promise<Set<number>> {
  const lists = await Promise.all(tables.map((table) => portsIn(table).catch(() => [])));
  return new Set(lists.flat());
}

async function portsIn(table: string): Promise<number[]> {
  let text = '';
  let rows: RegExpExecArray[] = [];
  for await (const chunk of createReadStream(table, { encoding: 'latin1', highWaterMark: 16_384 })) {
    text += chunk as string;
    rows = [...text.matchAll(ROW)];
    // Linux lists the listeners first, and a busy pod's connections fill megabytes after them.
    if (rows.some(([, , state]) => state !== LISTENING)) break;
  }
  return rows.flatMap(([, port = '', state]) => (state === LISTENING ? parseInt(port, 16) : []));
}
