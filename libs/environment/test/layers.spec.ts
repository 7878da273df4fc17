import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { environmentOf, fromYaml } from './support.js';

describe('layers', () => {
  test('arguments beat variables, which beat profile files, config/ and the working folder', async () => {
    const environment = await environmentOf({
      files: {
        'application.yaml': 'k: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1}\nnest.profiles.active: eu',
        'application.properties': 'k.b=2\nk.c=2\nk.d=2\nk.e=2\nk.f=2',
        'config/application.yml': 'k: {c: 3, d: 3, e: 3, f: 3}',
        'application-eu.yaml': 'k: {d: 4, e: 4, f: 4}',
        'application-us.yaml': 'k: {a: 9}',
      },
      env: { K_E: '5', K_F: '5' },
      args: ['--k.f=6', '--verbose', '--', '--k.a=7'],
    });
    expect('abcdef'.split('').map((key) => environment.get(`k.${key}`))).toEqual(['1', '2', '3', '4', '5', '6']);
    expect(environment.origin('k.e')).toEqual({
      source: 'variable K_E',
      secret: false,
      overrides: [
        { source: 'application-eu.yaml', line: 1 },
        { source: 'config/application.yml', line: 1 },
        { source: 'application.properties', line: 4 },
        { source: 'application.yaml', line: 1 },
      ],
    });
    expect(environment.origin('k.z')).toBeUndefined();
  });

  test('SPRING_APPLICATION_JSON lies over the other variables, and its values are never shown', async () => {
    const env = { SHOP_PIN: '1', SPRING_APPLICATION_JSON: '{"shop": {"pin": "007", "tags": ["${a}"]}}' };
    const environment = await environmentOf({ env });
    expect(environment.get('shop', z.unknown())).toEqual({ pin: '007', tags: ['${a}'] });
    expect(environment.origin('shop.pin')).toMatchObject({ source: 'variable SPRING_APPLICATION_JSON', secret: true });
    await expect(environmentOf({ env: { SPRING_APPLICATION_JSON: '{"pin": hunter2}' } })).rejects.toThrow(
      /^variable SPRING_APPLICATION_JSON, line 1: (?!.*hunter2)/,
    );
  });

  test('all spellings of a key are one key, and spring is nest', async () => {
    const environment = await fromYaml('spring:\n  application:\n    name: shop\nmy.main-project.first_name: Ada', {
      MY_MAINPROJECT_SIZE: '3',
      MY_MAIN_PROJECT_COLOUR: 'red',
      SPRING_CLOUD_X: 'java',
      NEST_CLOUD_X: 'node',
    });
    expect(environment.get('nest.application.name')).toBe('shop');
    expect(environment.get('spring.application.name')).toBe('shop');
    expect(environment.get('my.mainProject.firstName')).toBe('Ada');
    expect(environment.get('my.main-project.size')).toBe('3');
    expect(environment.get('my.mainProject.colour')).toBe('red');
    expect(environment.get('my.mainp.rojectsize')).toBeUndefined();
    expect(environment.get('nest.cloud.x')).toBe('node');
  });

  test('a higher layer replaces a list whole', async () => {
    const environment = await environmentOf({
      files: {
        'application.yaml': 'a: [1, 2, 3]\nb: [1, 2]\nc: [{x: 1, y: 2}]\nd: x,y',
        'config/application.yaml': 'a: [9]\nc: [{x: 5}]\nd: [z]',
      },
      env: { B: '7' },
    });
    expect(environment.get('a', z.array(z.number()))).toEqual([9]);
    expect(environment.get('b', z.array(z.number()))).toEqual([7]);
    expect(environment.keys()).toEqual(['a[0]', 'c[0].x', 'd[0]']);
    expect([environment.get('a[1]'), environment.get('b[0]'), environment.get('c[0].y'), environment.get('d')]).toEqual(
      Array(4).fill(undefined),
    );
  });

  test('a list that another layer shortens has changed', async () => {
    const environment = await fromYaml('a: [1, 2]');
    writeFileSync(join(process.cwd(), 'application.properties'), 'a[0]=1');
    expect(await environment.refresh()).toEqual(['a[1]']);
  });

  test('variables of the system and of service links never override a key, but can be named', async () => {
    const environment = await fromYaml(
      'redis: {port: 6379}\nuser: app\nhostname: ${HOSTNAME}\nnode.version: 1\nlink: ${REDIS_SERVICE_HOST}',
      {
        REDIS_PORT: 'tcp://192.0.2.1:6379',
        REDIS_SERVICE_HOST: '192.0.2.1',
        MONGO_PORT: 'tcp://192.0.2.2:27017',
        PAYMENT_SERVICE_HOST: 'pay.example',
        USER: 'root',
        HOSTNAME: 'pod-1',
        NODE_VERSION: '20',
      },
    );
    expect(environment.get('redis', z.object({ port: z.number(), serviceHost: z.string().optional() }))).toEqual({
      port: 6379,
    });
    expect(environment.get('mongo.port', z.number().default(27017))).toBe(27017);
    expect(environment.get('payment.service.host')).toBe('pay.example');
    expect(['user', 'hostname', 'node.version', 'link'].map((key) => environment.get(key))).toEqual([
      'app',
      'pod-1',
      '1',
      '192.0.2.1',
    ]);
  });

  test('keys that differ only in dashes stay apart in one file', async () => {
    const environment = await fromYaml('m: {a-b: 1, ab: 2}');
    expect([environment.get('m.a-b'), environment.get('m.ab')]).toEqual(['1', '2']);
    expect(environment.get('m', z.record(z.string(), z.number()))).toEqual({ 'a-b': 1, ab: 2 });
  });
});
