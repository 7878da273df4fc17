import { issueCertificate } from '../../libs/testing/src/network/certificate.js';

/** A server's certificate for 127.0.0.1 from an intermediate CA, as a company's PKI issues it, and a sibling of that CA. */
export function certificateChain() {
  const root = issueCertificate(['root'], undefined);
  const [intermediate, sibling] = ['intermediate', 'sibling'].map((name) => issueCertificate([name], root));
  const { cert, key } = issueCertificate(['127.0.0.1', 'localhost'], intermediate);
  return {
    root: root.cert,
    intermediate: intermediate.cert,
    sibling: sibling.cert,
    leaf: cert,
    server: { cert: cert + intermediate.cert, key },
  };
}
