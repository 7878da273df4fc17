import { randomBytes } from 'node:crypto';
import { beforeEach, expect, test } from '@jest/globals';
import { eventually } from '../support/eventually.js';
import { rawApi, type RawConnection } from '../support/raw-api.js';

export interface ContractTarget {
  /** With every right in its namespace. */
  admin(): Promise<RawConnection & { namespace: string }>;
  /** The namespace's `default` service account, with only these rights in it. */
  restricted(rules: { verbs: string[]; resources: string[]; resourceNames?: string[] }[]): Promise<RawConnection>;
}

const refusal = (code: number, reason: string, message: unknown) => ({
  status: code,
  body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message },
});
const namesOf = ({ body }: { body: any }) => body.items.map((item: any) => item.metadata.name);

/** What the embedded API server and the real one must both do. */
export function apiServerContract(target: ContractTarget) {
  let api: ReturnType<typeof rawApi>;
  let namespace: string;
  // The tests share a namespace, so each has its own name, and a label for its own objects.
  let id: string;
  let maps: string;
  let mine: string;

  beforeEach(async () => {
    const connection = await target.admin();
    api = rawApi(connection);
    namespace = connection.namespace;
    id = `t${randomBytes(4).toString('hex')}`;
    maps = pathOf('configmaps');
    mine = `${maps}?labelSelector=test%3D${id}`;
  });

  const pathOf = (resource: string, group?: string) =>
    `${group ? `/apis/${group}` : '/api'}/v1/namespaces/${namespace}/${resource}`;
  const create = async (path: string, object: object) => {
    const answer = await api.send('POST', path, object);
    expect(answer).toMatchObject({ status: 201 });
    return answer.body;
  };
  const addMap = (name: string, labels = {}) =>
    create(maps, { metadata: { name, labels: { test: id, ...labels } }, data: { a: '1', b: '2' } });

  test('creates, gets and deletes, and words its refusals', async () => {
    const created = await addMap(id);
    expect(created).toMatchObject({
      kind: 'ConfigMap',
      apiVersion: 'v1',
      metadata: { namespace, uid: expect.any(String) },
    });
    expect(created.metadata.creationTimestamp).toMatch(/T\d\d:\d\d:\d\dZ$/);
    expect((await api.get(`${maps}/${id}`)).body).toEqual(created);
    expect(await api.send('POST', maps, { metadata: { name: id } })).toMatchObject(
      refusal(409, 'AlreadyExists', `configmaps "${id}" already exists`),
    );
    expect(await api.send('POST', maps, { metadata: { name: 'A_b' } })).toMatchObject(
      refusal(422, 'Invalid', expect.stringContaining('ConfigMap "A_b" is invalid: metadata.name: Invalid value')),
    );
    const details = { name: id, kind: 'configmaps' };
    expect((await api.send('DELETE', `${maps}/${id}`)).body).toMatchObject({ status: 'Success', details });
    expect(await api.get(`${maps}/${id}`)).toMatchObject(refusal(404, 'NotFound', `configmaps "${id}" not found`));
  });

  test('an update needs the current version, and makes none if nothing changes', async () => {
    const created = await addMap(id);
    const put = (object: object) => api.send('PUT', `${maps}/${id}`, object);
    expect((await put(created)).body.metadata.resourceVersion).toBe(created.metadata.resourceVersion);
    expect(await put({ ...created, data: { a: '3' } })).toMatchObject({ status: 200 });
    const message = `Operation cannot be fulfilled on configmaps "${id}": the object has been modified; please apply your changes to the latest version and try again`;
    expect(await put(created)).toMatchObject(refusal(409, 'Conflict', message));
  });

  test('an update or a deletion that was meant for an earlier object of that name is refused', async () => {
    const { metadata } = await addMap(id);
    const remove = async (preconditions: object) =>
      (await api.send('DELETE', `${maps}/${id}`, { preconditions })).status;
    expect(await api.send('PUT', `${maps}/${id}`, { metadata: { name: id, uid: 'earlier' } })).toMatchObject(
      refusal(409, 'Conflict', expect.stringContaining('UID in precondition: earlier')),
    );
    expect([await remove({ uid: 'earlier' }), await remove({ resourceVersion: '1' })]).toEqual([409, 409]);
    expect(await remove({ uid: metadata.uid, resourceVersion: metadata.resourceVersion })).toBe(200);
    expect((await api.send('PUT', `${maps}/${id}`, { metadata })).status).toBe(404);
  });

  test('an update creates an absent Lease unless it names a uid, and changes none without a version', async () => {
    const put = (metadata: object) =>
      api.send('PUT', `${pathOf('leases', 'coordination.k8s.io')}/${id}`, { metadata: { name: id, ...metadata } });
    expect((await put({ resourceVersion: '5', uid: 'deleted' })).status).toBe(409);
    expect((await put({ resourceVersion: '5' })).status).toBe(201);
    expect(await put({})).toMatchObject(
      refusal(422, 'Invalid', expect.stringContaining('must be specified for an update')),
    );
  });

  test('merges a patch, and leaves out empty data', async () => {
    await addMap(id);
    const patch = async (data: object) => (await api.send('PATCH', `${maps}/${id}`, { data })).body;
    expect((await patch({ a: null, c: '3' })).data).toEqual({ b: '2', c: '3' });
    expect(await patch({ b: null, c: null })).not.toHaveProperty('data');
  });

  test('pages a list in name order, from one snapshot, with bare items', async () => {
    for (const suffix of 'cab') await addMap(`${id}-${suffix}`);
    const first = await api.get(`${mine}&limit=2`);
    expect(first.body).toMatchObject({ kind: 'ConfigMapList', apiVersion: 'v1' });
    expect(Object.keys(first.body.items[0]).sort()).toEqual(['data', 'metadata']);
    expect(namesOf(first)).toEqual([`${id}-a`, `${id}-b`]);

    await api.send('DELETE', `${maps}/${id}-c`);
    await addMap(`${id}-d`);
    const second = await api.get(`${mine}&limit=2&continue=${first.body.metadata.continue}`);
    expect(namesOf(second)).toEqual([`${id}-c`]);
    expect(second.body.metadata).toEqual({ resourceVersion: first.body.metadata.resourceVersion });
    expect((await api.get(`${mine}&continue=nonsense`)).status).toBe(400);
  });

  test('lists metadata alone when asked to', async () => {
    await addMap(id);
    const { body } = await api.get(mine, {
      accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1',
    });
    expect(body).toMatchObject({ kind: 'PartialObjectMetadataList', items: [{ kind: 'PartialObjectMetadata' }] });
    expect(body.items[0]).not.toHaveProperty('data');
  });

  test.each([
    ['tier=web', 'a'],
    ['tier == web', 'a'],
    ['tier!=web', 'bcd'],
    ['tier=', 'd'],
    ['tier in (web, db)', 'ab'],
    ['tier notin (web,db),tier', 'd'],
    ['!tier', 'c'],
    ['constructor', ''],
  ])('selects by the labels %s', async (selector, expected) => {
    const labels = { a: { tier: 'web' }, b: { tier: 'db' }, c: {}, d: { tier: '' } };
    for (const [suffix, own] of Object.entries(labels)) await addMap(`${id}-${suffix}`, own);
    const names = namesOf(await api.get(`${mine},${encodeURIComponent(selector)}`));
    expect(names.map((name: string) => name.at(-1)).join('')).toBe(expected);
  });

  test('selects by name, and refuses bad selectors', async () => {
    await addMap(id);
    await addMap(`${id}-other`);
    expect(namesOf(await api.get(`${maps}?fieldSelector=metadata.name%3D${id}`))).toEqual([id]);
    expect(namesOf(await api.get(`${mine}&fieldSelector=metadata.name!%3D${id}`))).toEqual([`${id}-other`]);
    for (const query of ['labelSelector=a%3Db/c', 'labelSelector=a+in+b', 'fieldSelector=data.a%3D1']) {
      expect(await api.get(`${maps}?${query}`)).toMatchObject(refusal(400, 'BadRequest', expect.any(String)));
    }
  });

  test('a watch resumes from a version, and sees objects enter and leave its selector', async () => {
    await addMap(id);
    const { resourceVersion } = (await api.get(mine)).body.metadata;
    const patch = async (changes: object) => (await api.send('PATCH', `${maps}/${id}`, changes)).body;
    await patch({ data: { a: 'missed' } });
    const watch = await api.watch(`${mine}&resourceVersion=${resourceVersion}`);
    const left = await patch({ metadata: { labels: { test: 'other' } } });
    await patch({ metadata: { labels: { test: id } } });
    await api.send('DELETE', `${maps}/${id}`);

    const events = await watch.events(4);
    expect(events).toMatchObject([
      { type: 'MODIFIED', object: { kind: 'ConfigMap', apiVersion: 'v1', data: { a: 'missed' } } },
      {
        type: 'DELETED',
        object: { metadata: { labels: { test: id }, resourceVersion: left.metadata.resourceVersion } },
      },
      { type: 'ADDED' },
      { type: 'DELETED' },
    ]);
    expect(new Set(events.map(({ object }) => object.metadata.resourceVersion)).size).toBe(4);
  });

  test('a watch ends cleanly at its timeout', async () => {
    const { resourceVersion } = (await api.get(mine)).body.metadata;
    await addMap(id);
    const watch = await api.watch(
      `${mine}&resourceVersion=${resourceVersion}&timeoutSeconds=2&allowWatchBookmarks=true`,
    );
    await eventually(() => expect(watch.end).toBe('clean'), 25_000);
    // The real server promises no bookmark.
    expect((await watch.events(1)).filter(({ type }) => type !== 'BOOKMARK')).toMatchObject([{ type: 'ADDED' }]);
  });

  test('refuses to list from a version that is still to come', async () => {
    const { status, body } = await api.get(`${mine}&resourceVersion=999999999999`);
    expect([status, body.reason, body.details.causes[0].reason]).toEqual([504, 'Timeout', 'ResourceVersionTooLarge']);
  });

  test('fills in the defaults of Secrets, Services and EndpointSlices', async () => {
    const metadata = { name: id };
    const secret = await create(pathOf('secrets'), { metadata, stringData: { word: 'żółw' } });
    expect(secret).toMatchObject({ type: 'Opaque', data: { word: Buffer.from('żółw').toString('base64') } });
    expect(secret).not.toHaveProperty('stringData');

    const { spec } = await create(pathOf('services'), { metadata, spec: { ports: [{ port: 80 }] } });
    expect(spec).toMatchObject({ type: 'ClusterIP', sessionAffinity: 'None', clusterIPs: [spec.clusterIP] });
    expect(spec.ports).toEqual([{ port: 80, targetPort: 80, protocol: 'TCP' }]);

    const slices = pathOf('endpointslices', 'discovery.k8s.io');
    const slice = await create(slices, { metadata, addressType: 'IPv4', ports: [{ port: 80 }] });
    expect(slice).toMatchObject({ endpoints: null, ports: [{ name: '', port: 80, protocol: 'TCP' }] });
  });

  test("a Lease's times need six decimals", async () => {
    const leases = pathOf('leases', 'coordination.k8s.io');
    const post = (spec: object) => api.send('POST', leases, { metadata: { name: id }, spec });
    expect(await post({ renewTime: '2025-01-01T00:00:00.123Z' })).toMatchObject(
      refusal(400, 'BadRequest', expect.stringContaining('cannot be handled as a Lease: parsing time')),
    );
    expect(await post({ leaseDurationSeconds: 0 })).toMatchObject({ status: 422 });
    expect(await post({ leaseDurationSeconds: 1.5 })).toMatchObject({ status: 400 });
    expect(await api.get(`${leases}/${id}`)).toMatchObject(
      refusal(404, 'NotFound', `leases.coordination.k8s.io "${id}" not found`),
    );
    const spec = { renewTime: '2025-01-01T00:00:00.123456Z' };
    expect(await post(spec)).toMatchObject({ status: 201, body: { spec } });
  });

  test('refuses a wrong token', async () => {
    const stranger = rawApi({ ...(await target.admin()), oauthToken: 'wrong' });
    expect(await stranger.get(maps)).toMatchObject(refusal(401, 'Unauthorized', 'Unauthorized'));
  });

  test('RBAC goes by verb, resource, name and namespace, and an access review agrees', async () => {
    await addMap(id);
    const app = rawApi(await target.restricted([{ verbs: ['list'], resources: ['configmaps'], resourceNames: [id] }]));
    await eventually(async () =>
      expect(namesOf(await app.get(`${maps}?fieldSelector=metadata.name%3D${id}`))).toEqual([id]),
    );

    const user = `User "system:serviceaccount:${namespace}:default"`;
    const here = `in the namespace "${namespace}"`;
    const messages = {
      [maps]: `configmaps is forbidden: ${user} cannot list resource "configmaps" in API group "" ${here}`,
      [`${maps}/${id}`]: `configmaps "${id}" is forbidden: ${user} cannot get resource "configmaps" in API group "" ${here}`,
      '/apis/discovery.k8s.io/v1/endpointslices?watch=1': `endpointslices.discovery.k8s.io is forbidden: ${user} cannot watch resource "endpointslices" in API group "discovery.k8s.io" at the cluster scope`,
    };
    for (const [path, message] of Object.entries(messages)) {
      expect(await app.get(path)).toMatchObject(refusal(403, 'Forbidden', message));
    }
    for (const [verb, allowed] of Object.entries({ list: true, watch: false })) {
      const spec = { resourceAttributes: { verb, resource: 'configmaps', namespace, name: id } };
      const review = await app.send('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { spec });
      expect(review).toMatchObject({ status: 201, body: { status: { allowed } } });
    }
  });
}
