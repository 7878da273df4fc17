import { messageOf, NestCloudError } from './errors.js';

/** For the failed import of an optional peer. */
export function peerMissing(user: string, peer: string, cause: unknown): never {
  const message = `${user} needs ${peer.replace('--save-dev ', '')}: run "npm install ${peer}". ${messageOf(cause)}`;
  throw new NestCloudError('PEER_MISSING', message, { cause });
}
