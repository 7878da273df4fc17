import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { XMLValidator } from 'fast-xml-parser';
import { Contributions } from 'nest-cloud-kubernetes/core/internal';
import { eventually } from '../../../test/support/eventually.js';
import { instance, startRegistry } from '../../../test/support/eureka.js';

const GZIP = { 'accept-encoding': 'gzip' };
const registration = (app: string, id: string) => ({ action: 'Register', instanceInfo: instance(app, id) });

test('after any writes, every form of the list holds exactly what is registered', async () => {
  const { batch, call } = await startRegistry();
  const model = new Set<string>();
  const run = fc.record({
    adds: fc.boolean(),
    app: fc.constantFrom('A', 'B', 'C', 'D'),
    from: fc.nat(120),
    length: fc.nat(120),
  });
  const holds = fc.asyncProperty(run, async ({ adds, app, from, length }) => {
    const ids = Array.from({ length }, (_, i) => `${from + i}`);
    await batch(ids.map((id) => (adds ? registration(app, id) : { action: 'Cancel', appName: app, id })));
    for (const id of ids) model[adds ? 'add' : 'delete'](`${app} ${id}`);

    const { text } = await call('GET', 'apps');
    const { application, apps__hashcode } = JSON.parse(text).applications;
    const listed = application.flatMap((one: any) => one.instance.map((info: any) => `${one.name} ${info.instanceId}`));
    expect(listed).toEqual([...model].sort());
    expect(new Set(application.map(({ name }: any) => name)).size).toBe(application.length);
    expect(apps__hashcode).toBe(model.size > 0 ? `UP_${model.size}_` : '');
    expect(gunzipSync((await call('GET', 'apps', undefined, GZIP)).bytes).toString()).toBe(text);
    const xml = gunzipSync((await call('GET', 'apps', undefined, { ...GZIP, accept: '*/*' })).bytes).toString();
    expect([XMLValidator.validate(xml), xml.split('<instance>').length - 1]).toEqual([true, model.size]);
  });
  await fc.assert(holds, { seed: 7, numRuns: 30, endOnFailure: true });
}, 90_000);

test('an unchanged list is not encoded again, and a change costs one page', async () => {
  const { app, batch, call, status, register } = await startRegistry();
  const metrics = () => app.get(Contributions).metrics.flatMap((read) => read());
  const encoded = () => (metrics().find(({ name }) => name.endsWith('pages_encoded_total')) as any).samples[0].value;
  await batch(Array.from({ length: 900 }, (_, i) => registration(`app-${i % 7}`, `${i}`)));
  await call('GET', 'apps', undefined, GZIP);
  const pages = encoded();
  expect(pages).toBeGreaterThan(9);
  await status('PUT', 'apps/app-0/0');
  await call('GET', 'apps', undefined, GZIP);
  expect(encoded()).toBe(pages);
  await register('app-0', '0', { status: 'DOWN' });
  await call('GET', 'apps', undefined, GZIP);
  expect(encoded()).toBe(pages + 1);
});

test('a large list under churn keeps up, with a hash that fits it', async () => {
  const { batch, json, register } = await startRegistry();
  await batch(Array.from({ length: 1500 }, (_, i) => registration('a', `${i}`)));
  let added = 0;
  await json('apps');
  await eventually(async () => {
    for (let i = 0; i < 10; i++) await register('b', `${added++}`);
    const { application, apps__hashcode } = (await json('apps')).applications;
    if (apps__hashcode !== `UP_${application.flatMap((one: any) => one.instance).length}_`) added = NaN;
    expect(application).toHaveLength(2);
  });
  expect(added).toBeGreaterThan(0);
});
