import { malformed } from '../api/api-error.js';

export interface WatchEvent {
  readonly type: string;
  readonly object: object;
}

// An object is at most 1.5 MiB in etcd, and its JSON a few times that.
const MAX_EVENT_LENGTH = 16 * 1024 * 1024;

/** Cuts a watch's text into events, wherever its chunks happen to end. */
export class EventDecoder {
  #unfinished = '';

  *decode(chunk: string): Generator<WatchEvent> {
    let start = 0;
    for (let end = chunk.indexOf('\n'); end !== -1; end = chunk.indexOf('\n', start)) {
      const line = this.#unfinished + chunk.slice(start, end);
      this.#unfinished = '';
      start = end + 1;
      if (line.trim() !== '') yield parseEvent(line);
    }
    this.#unfinished += chunk.slice(start);
    if (this.#unfinished.length > MAX_EVENT_LENGTH)
      throw malformed(`an event of more than ${MAX_EVENT_LENGTH} characters`);
  }
}

function parseEvent(line: string): WatchEvent {
  let event: Partial<WatchEvent> | null;
  try {
    event = JSON.parse(line) as Partial<WatchEvent> | null;
  } catch {
    throw malformed('an event that is not JSON');
  }
  if (typeof event?.type !== 'string' || typeof event.object !== 'object' || !event.object)
    throw malformed('an event without an object');
  return event as WatchEvent;
}
