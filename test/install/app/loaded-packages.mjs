import { register } from 'node:module';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';

// Prints the packages that our own files import when the subpath in the first argument is imported.
const hook = `let port;
export const initialize = (data) => void (port = data);
export function resolve(specifier, context, next) {
  if (context.parentURL?.includes('/nest-cloud-kubernetes/dist/')) port.postMessage(specifier);
  return next(specifier, context);
}`;
const { port1, port2 } = new MessageChannel();
register(`data:text/javascript,${encodeURIComponent(hook)}`, { data: port2, transferList: [port2] });
await import(process.argv[2]);

const packages = new Set();
for (let received; (received = receiveMessageOnPort(port1));)
  packages.add(/^(@[^/]+\/)?[^/]+/.exec(received.message)[0]);
console.log(JSON.stringify([...packages]));
