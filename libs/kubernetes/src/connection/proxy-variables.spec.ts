import { expect, test } from '@jest/globals';
import { proxyFromVariables } from './proxy-variables.js';

const proxyFor = (server: string, variables: Record<string, string>) =>
  proxyFromVariables(new URL(server), (name) => variables[name])?.url;

test.each([
  ['api.corp.example', '', true],
  ['api.corp.example', '*', false],
  ['api.corp.example', 'other, CORP.example', false],
  ['api.corp.example', 'orp.example', true],
  ['api.corp.example', '*.corp.example', false],
  ['corp.example', '.corp.example', true],
  ['corp.example', 'corp.example:443', false],
  ['corp.example:6443', 'corp.example:443', true],
  ['10.1.2.3:6443', '10.0.0.0/8', false],
  ['10.1.2.3:6443', '10.1.2.3:6443', false],
  ['10.1.2.3', '10.2.0.0/16,10.1.2.30,10.0.0.0/99,10.0.0.0/,::/0,:443', true],
  ['[fd00::5]', 'fd00::/8', false],
  ['[fd00::5]', 'fd00:0::5', false],
  ['[fd00::5]:6443', '[fd00::5]:6443', false],
  ['localhost:6443', '', false],
  ['127.0.0.9', '', false],
  ['[::1]', '', false],
])('%s with NO_PROXY=%s: proxied is %s', (host, NO_PROXY, proxied) => {
  expect(proxyFor(`https://${host}`, { HTTPS_PROXY: 'p:3128', NO_PROXY })).toBe(proxied ? 'http://p:3128' : undefined);
});

test("the server's scheme chooses the variable, in either letter case", () => {
  const variables = { https_proxy: 'socks5://s', HTTP_PROXY: 'http://h', no_proxy: 'near' };
  const found = ['https://a', 'http://a', 'https://near'].map((server) => proxyFor(server, variables));
  expect(found).toEqual(['socks5://s', 'http://h', undefined]);
});

test('a malformed proxy is named and not quoted', () => {
  expect(() => proxyFor('https://a', { HTTPS_PROXY: 'ftp://ada:MARKER@p' })).toThrow(/^HTTPS_PROXY is no(?!.*MARKER)/);
});
