import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';

const SIZE = /^(\d{1,15}(?:\.\d{1,9})?) ?(?:b|([kmgt])(?:b|i|ib))?$/;

export const SIZE_FORMS = 'bytes, or a size such as 512KB, 10MB or 1Gi';

/** Bytes, or `undefined` for what is no size. Every unit is a multiple of 1024, as in Spring. */
export function readSize(text: string): number | undefined {
  const [, amount, unit] = SIZE.exec(text.trim().toLowerCase()) ?? [];
  return amount === undefined ? undefined : Math.round(Number(amount) * 1024 ** (unit ? 'kmgt'.indexOf(unit) + 1 : 0));
}

/** Bytes. Throws `INVALID_SIZE`. */
export function parseSize(size: number | string): number {
  const bytes = readSize(String(size));
  if (bytes === undefined) throw new NestCloudError('INVALID_SIZE', `Not a size: write ${SIZE_FORMS}.`);
  return bytes;
}
