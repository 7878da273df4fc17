import { expect, test } from '@jest/globals';
import { Type } from 'class-transformer';
import {
  IsBoolean,
  IsEnum,
  IsInt,
  IsOptional,
  IsString,
  Min,
  Validate,
  ValidateNested,
  ValidatorConstraint,
} from 'class-validator';
import { defineConfig, Environment, EnvironmentModule } from 'nest-cloud-kubernetes/environment';
import { boot } from '../../../test/support/app.js';

enum Mode {
  ReadOnly = 'read-only',
  Full = 'full',
}
class Replica {
  @IsString() host!: string;
  @Min(1) port = 5432;
  @IsOptional() @ValidateNested() @Type(() => Replica) standby?: object;
}
class Database {
  @IsString() pin!: string;
  @IsBoolean() useTls = true;
  @IsEnum(Mode) mode!: Mode;
  @IsInt({ each: true }) shards!: number[];
  @ValidateNested() @Type(() => Replica) primary!: Replica;
  @ValidateNested({ each: true }) @Type(() => Replica) replicas: Replica[] = [];
  poolSize = 5;
}
const Db = defineConfig('db', Database);
const yaml =
  'db: { pin: 007, mode: READ_ONLY, shards: "1, 2", replicas: [{ host: b, port: 1, standby: { host: c } }] }';
const bootWith = (env: Record<string, string>) =>
  boot({ env, files: { 'application.yaml': yaml }, imports: [EnvironmentModule.forRoot({ schemas: [Db] })] });

test('a class-validator class is bound as a schema is, and gives its frozen instance', async () => {
  const { app } = await bootWith({ DB_USE_TLS: 'off', DB_POOL_SIZE: '9', DB_PRIMARY_HOST: 'a' });
  const { value } = app.get(Db.token);
  expect(value).toEqual({
    pin: '007',
    useTls: false,
    mode: 'read-only',
    shards: [1, 2],
    primary: { host: 'a', port: 5432 },
    replicas: [{ host: 'b', port: 1, standby: { host: 'c', port: 5432 } }],
    poolSize: 9,
  });
  expect([value instanceof Database, Object.isFrozen(value.replicas[0])]).toEqual([true, true]);
  expect(app.get(Environment).get('db.replicas', [Replica])).toEqual(value.replicas);
});

test('a key that breaks a rule, or a group that is missing, stops the boot', async () => {
  await expect(bootWith({})).rejects.toThrow('db.primary.host');
  await expect(bootWith({ DB_PRIMARY_HOST: 'a', DB_PRIMARY_PORT: '0' })).rejects.toThrow(
    /db\.primary\.port.*less than 1/s,
  );
});

test('a class whose rules would be skipped is refused', () => {
  @ValidatorConstraint({ async: true })
  class IsReachable {
    validate = async () => false;
  }
  class Remote {
    @Validate(IsReachable) host!: string;
  }
  class Untyped {
    @ValidateNested() inner!: object;
  }
  expect(() => defineConfig('a', Remote)).toThrow('Remote.host has an asynchronous validator');
  expect(() => defineConfig('a', Untyped)).toThrow('Untyped.inner needs @Type');
  expect(() => defineConfig('a', class Bare {})).toThrow('class-validator');
});
