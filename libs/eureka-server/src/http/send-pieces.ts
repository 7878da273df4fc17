import type { ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Body } from '../encoding/list-encoder.js';

const BATCH_BYTES = 256 * 1024;

/** Sends a large body without copying it. Node makes one system call of the writes of one tick. */
export async function sendPieces(response: ServerResponse, body: Body): Promise<void> {
  let batched = 0;
  for (const piece of body) {
    batched += piece.length;
    if (batched < BATCH_BYTES) {
      response.write(piece);
      continue;
    }
    const hasReaderLeft = await new Promise((resolve) => response.write(piece, resolve));
    if (hasReaderLeft) return;
    // A fast reader never makes the socket wait, so without this nothing else would get a turn.
    await nextTurn();
    batched = 0;
  }
  response.end();
}
