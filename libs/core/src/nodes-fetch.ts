/**
 * Call before undici is imported. Whichever copy of undici loads first becomes the dispatcher of the global `fetch`, and
 * Node loads its own only on first use. Ours refuses requests that Node 20 to 24 make, such as any with a Content-Length.
 */
export function loadNodesFetch(): void {
  Reflect.get(globalThis, 'Headers');
}
