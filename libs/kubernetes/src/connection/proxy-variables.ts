import { BlockList, isIP } from 'node:net';
import { NestCloudError } from 'nest-cloud-kubernetes/core/internal';

const LOOPBACK = ['127.0.0.0/8', '::1'];
const HOST_AND_PORT = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/;

export function isProxyUrl(url: string): boolean {
  return /^(https?|socks5h?):\/\//.test(url) && URL.canParse(url);
}

/** The proxy that kubectl would take from the environment for this server, and the variable that names it. */
export function proxyFromVariables(
  server: URL,
  read: (variable: string) => string | undefined,
): { url: string; variable: string } | undefined {
  const secure = server.protocol === 'https:';
  const variable = (secure ? ['HTTPS_PROXY', 'https_proxy'] : ['HTTP_PROXY', 'http_proxy']).find(read);
  const host = server.hostname.replace(/^\[|\]$/g, '');
  if (!variable || host === 'localhost') return undefined;
  const port = server.port || (secure ? '443' : '80');
  const exempt = [...LOOPBACK, ...(read('NO_PROXY') ?? read('no_proxy') ?? '').toLowerCase().split(',')];
  if (exempt.some((entry) => covers(entry.trim(), host, port))) return undefined;

  const written = read(variable)?.trim() ?? '';
  const url = written.includes('://') ? written : `http://${written}`;
  if (isProxyUrl(url)) return { url, variable };
  // Not quoted, since it may hold a password.
  throw new NestCloudError(
    'KUBERNETES_NO_CONNECTION',
    `${variable} is no http, https or socks5 URL. Correct it, or add ${host} to NO_PROXY.`,
  );
}

/** As in Go: `*`, a network, an address, a domain with its subdomains, or after a dot the subdomains alone. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, bracketed, plain, onlyPort = port] = HOST_AND_PORT.exec(entry) ?? [];
  const name = bracketed ?? plain ?? entry;
  if (name === '' || onlyPort !== port) return false;
  if (isIP(host)) return inNetwork(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(address: string, network: string): boolean {
  const [base = '', prefix] = network.split('/');
  if (isIP(base) !== isIP(address)) return false;
  const [family, bits] = isIP(base) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (prefix !== undefined && !(/^\d+$/.test(prefix) && Number(prefix) <= bits)) return false;
  const list = new BlockList();
  list.addSubnet(base, Number(prefix ?? bits), family);
  return list.check(address, family);
}
