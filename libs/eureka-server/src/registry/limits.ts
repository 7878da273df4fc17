import { NestCloudError } from 'nest-cloud-kubernetes/core';
import { type InstanceInfo, type Metadata, vipsOf } from 'nest-cloud-kubernetes/eureka/internal';

// Each VIP is a list of its own.
const MAX_VIPS = 32;
// Java's JSON and XML readers limit the length of a name, and would refuse the whole registry.
const MAX_KEY_LENGTH = 512;

function metadataSize(metadata: Metadata | undefined): number {
  return Object.entries(metadata ?? {}).reduce((sum, [key, text]) => sum + Buffer.byteLength(key + text), 0);
}

/** Throws `EUREKA_TOO_LARGE`. */
export function checkSize(info: InstanceInfo, maxMetadataBytes: number): void {
  if (metadataSize(info.metadata) + metadataSize(info.dataCenter.metadata) > maxMetadataBytes)
    throw tooLarge(`The metadata is larger than ${maxMetadataBytes} bytes (eureka.server.limits.metadata)`);
  if (Object.keys({ ...info.metadata, ...info.dataCenter.metadata }).some((key) => key.length > MAX_KEY_LENGTH))
    throw tooLarge(`A metadata key is longer than ${MAX_KEY_LENGTH} characters`);
  if (Math.max(vipsOf(info.vipAddress).length, vipsOf(info.secureVipAddress).length) > MAX_VIPS)
    throw tooLarge(`An instance may have at most ${MAX_VIPS} VIPs`);
}

export function tooLarge(message: string): NestCloudError {
  return new NestCloudError('EUREKA_TOO_LARGE', message);
}
