import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { measureGrpc } from './grpc.js';
import { measureTcp } from './tcp.js';

const server = fork(join(import.meta.dirname, 'server.js'));
const [ports] = (await once(server, 'message')) as [Record<'tcp' | 'grpc', number[]>];
await measureTcp(ports.tcp);
await measureGrpc(ports.grpc);
server.disconnect();
