import { Server } from '@grpc/grpc-js';
import { expect, test } from '@jest/globals';
import { grpcServicesOf } from 'nest-cloud-kubernetes/runtime/internal';
import { warningsOf } from './support.js';

test("a server's services are known by their whole names, those added later too", () => {
  const server = new Server();
  const serves = grpcServicesOf(server);
  const same = (bytes: Buffer) => bytes;
  server.register('/shop.Catalog/Get', () => {}, same, same, 'unary');
  expect(['shop.Catalog', 'shop.Cat', 'shop.Orders'].map(serves)).toEqual([true, false, false]);
  expect(warningsOf(() => grpcServicesOf(server))).toEqual([]);
});

test('a server without that list gives a warning, and knows no service', () => {
  expect(warningsOf(() => expect(grpcServicesOf({} as Server)('shop.Catalog')).toBe(false))).toHaveLength(1);
});
