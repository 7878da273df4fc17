import type { ServerResponse } from 'node:http';
import { sentContentType } from 'nest-cloud-kubernetes/runtime/internal';

/**
 * Whether it is an event stream whose client may reconnect, as an `EventSource` does. Those only GET: events in answer
 * to another method are that request's result, and half of it must not pass for the whole.
 */
export function isSubscription(response: ServerResponse): boolean {
  return (
    response.req.method === 'GET' && response.headersSent && /^text\/event-stream/i.test(sentContentType(response))
  );
}

/** Ends it cleanly, although its producer may write again before it hears of the end. */
export function endSubscription(response: ServerResponse): void {
  // In HTTP/2 such a write would reset the stream.
  response.write = refuseWrite;
  response.on('error', () => {}).end();
}

function refuseWrite(...args: unknown[]): boolean {
  const callback = args.at(-1);
  if (typeof callback === 'function') process.nextTick(callback, new Error('The stream was ended by a shutdown.'));
  return false;
}
