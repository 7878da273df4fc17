import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { startNode } from '../support/process.js';

const FIXTURE = resolve(import.meta.dirname, '../../dist/test/e2e/fixtures/traced-services.js');

test('calls are traced across two services, beside the http and undici instrumentations', async () => {
  const { exitCode, output } = startNode([FIXTURE]);
  expect([await exitCode, output()]).toEqual([0, expect.stringMatching(/^\[/)]);
  const spans: any[] = JSON.parse(output());
  const under = (parent: any) => spans.filter((span) => span.parent === parent.id);
  const outline = (span: any): string => `${span.name} ${SpanKind[span.kind]}(${under(span).map(outline).join(', ')})`;
  /** What the gateway did for the test's request to this path. */
  const served = (path: string) => under(under(spans.find(({ name }) => name === path))[0]);

  for (const [way, name] of [
    ['typed', 'GET /items/:id'],
    ['fetch', 'GET'],
  ]) {
    for (let i = 0; i < 10; i++) {
      const attempt = 'GET CLIENT(GET SERVER())';
      expect(served(`/${way}/${i}`).map(outline)).toEqual([`GET SERVER(${name} CLIENT(${attempt}, ${attempt}))`]);
    }
  }
  const [call] = under(served('/typed/0')[0]);
  expect([call.attributes, call.status.code]).toEqual([
    {
      'http.request.method': 'GET',
      'http.response.status_code': 200,
      'peer.service': 'catalog',
      'server.address': 'catalog',
      'server.port': 80,
      'url.full': 'http://catalog/items/:id',
      'url.template': '/items/:id',
    },
    SpanStatusCode.UNSET,
  ]);
  expect(under(call)).toMatchObject([
    {
      status: { code: SpanStatusCode.ERROR },
      attributes: { 'error.type': '503', 'nest_cloud.attempt.pod': 'ailing' },
    },
    {
      attributes: {
        'http.request.resend_count': 1,
        'network.peer.address': '127.0.0.1',
        'nest_cloud.attempt.pod': 'well',
        'nest_cloud.attempt.reason': 'retry',
        'nest_cloud.attempt.cause': 'status 503',
      },
    },
  ]);
  const outside = under(served('/outside')[0]).map(({ by }) => by);
  expect(outside).toEqual(['@opentelemetry/instrumentation-undici']);
  expect(under(served('/nobody')[0])).toMatchObject([{ attributes: { 'error.type': 'NO_INSTANCES' } }]);
  expect([...served('/health/liveness'), ...served('/health/readiness')]).toEqual([]);
  expect(JSON.stringify(spans.filter(({ by }) => by === 'nest-cloud-kubernetes'))).not.toContain('hush');
  expect(spans.filter(({ parent }) => parent && !spans.some(({ id }) => id === parent))).toEqual([]);
});
