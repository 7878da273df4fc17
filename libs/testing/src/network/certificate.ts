import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';
import { isIPv4, isIPv6 } from 'node:net';

/** Both in PEM. */
export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

const DAY_MS = 86_400_000;
const TAG = { boolean: 1, integer: 2, bits: 3, octets: 4, oid: 6, utf8: 12, utcTime: 23, sequence: 0x30, set: 0x31 };
const FIELD = { version: 0xa0, extensions: 0xa3, dnsName: 0x82, ipAddress: 0x87 };
const OID = { ecdsaWithSha256: '2a8648ce3d040302', commonName: '550403', constraints: '551d13', altNames: '551d11' };

/**
 * A new certificate for these host names and addresses, good for 30 days. It is its own authority, so a client
 * trusts it by taking `cert` as its CA.
 */
export function selfSignedCertificate(hosts: readonly string[]): Certificate {
  return issueCertificate(hosts, undefined);
}

/** `issuer` must come from here too. Node can read certificates but not write them, hence the DER (RFC 5280). */
export function issueCertificate(hosts: readonly string[], issuer: Certificate | undefined): Certificate {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const serial = Buffer.concat([Buffer.of(1), randomBytes(8)]);
  const algorithm = sequence(oid(OID.ecdsaWithSha256));
  // Unique, since TLS libraries look an authority up by its name.
  const name = nameOf(`test-${serial.toString('hex')}`);
  const extensions = sequence(
    extension(OID.constraints, sequence(der(TAG.boolean, Buffer.of(0xff)))),
    extension(OID.altNames, sequence(...hosts.map(altName))),
  );
  const signed = sequence(
    der(FIELD.version, der(TAG.integer, Buffer.of(2))),
    der(TAG.integer, serial),
    algorithm,
    issuer ? nameOf(new X509Certificate(issuer.cert).subject.replace('CN=', '')) : name,
    sequence(time(-DAY_MS), time(30 * DAY_MS)),
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(FIELD.extensions, extensions),
  );
  const signature = der(TAG.bits, Buffer.of(0), sign('sha256', signed, issuer?.key ?? privateKey));
  return {
    cert: new X509Certificate(sequence(signed, algorithm, signature)).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const lengthBytes: number[] = [];
  for (let rest = content.length; rest > 0; rest >>= 8) lengthBytes.unshift(rest & 0xff);
  const length = content.length < 0x80 ? [content.length] : [0x80 | lengthBytes.length, ...lengthBytes];
  return Buffer.concat([Buffer.of(tag, ...length), content]);
}

function sequence(...parts: Buffer[]): Buffer {
  return der(TAG.sequence, ...parts);
}

function oid(hex: string): Buffer {
  return der(TAG.oid, Buffer.from(hex, 'hex'));
}

function nameOf(commonName: string): Buffer {
  return sequence(der(TAG.set, sequence(oid(OID.commonName), der(TAG.utf8, Buffer.from(commonName)))));
}

function extension(id: string, value: Buffer): Buffer {
  return sequence(oid(id), der(TAG.octets, value));
}

function time(fromNowMs: number): Buffer {
  const digits = new Date(Date.now() + fromNowMs).toISOString().replace(/\D/g, '');
  return der(TAG.utcTime, Buffer.from(`${digits.slice(2, 14)}Z`));
}

function altName(host: string): Buffer {
  if (isIPv4(host)) return der(FIELD.ipAddress, Buffer.from(host.split('.').map(Number)));
  return isIPv6(host) ? der(FIELD.ipAddress, ipv6Bytes(host)) : der(FIELD.dnsName, Buffer.from(host));
}

function ipv6Bytes(address: string): Buffer {
  const halves = new URL(`http://[${address}]`).hostname.slice(1, -1).split('::');
  const [head = '', tail = ''] = halves.map((half) =>
    half.replace(/(\w+):?/g, (_, hex: string) => hex.padStart(4, '0')),
  );
  return Buffer.from(head.padEnd(32 - tail.length, '0') + tail, 'hex');
}
