import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  Param,
  ParseArrayPipe,
  Post,
  Query,
  StreamableFile,
  UploadedFile,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import {
  ApiBody,
  ApiConsumes,
  ApiCreatedResponse,
  ApiOkResponse,
  ApiProduces,
  ApiProperty,
  ApiPropertyOptional,
  ApiQuery,
  DocumentBuilder,
  SwaggerModule,
} from '@nestjs/swagger';
import { ServiceClientModule } from 'nest-cloud-kubernetes/http';
import ts from 'typescript';
import { stringify } from 'yaml';
import { balanceOver, startPod } from '../../libs/loadbalancer/test/pods.js';
import { folderWith } from '../support/app.js';
import { cli } from '../support/cli.js';
import { startWebApp } from '../support/web-app.js';

const ROOT = resolve(import.meta.dirname, '../..');

async function generate(document: string, file = 'openapi.json', more: Record<string, string> = {}) {
  const folder = folderWith({ [file]: document, 'package.json': '{ "type": "module" }', ...more });
  const out = join(folder, 'shop.client.ts');
  const run = (...args: string[]) => cli(['client', join(folder, file), '--service', 'shop', '--out', out, ...args]);
  return { folder, out, run, ...(await run()) };
}

// Parsing Node's and Nest's declarations is most of a compilation, so it is done once.
const parsed = new Map<string, ts.SourceFile | undefined>();
const plainHost = ts.createCompilerHost({});
const host: ts.CompilerHost = {
  ...plainHost,
  jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  getSourceFile: (file, version) =>
    parsed.get(file) ?? parsed.set(file, plainHost.getSourceFile(file, version)).get(file),
};

/** Compiles `use.ts` and the client as strictly as a project can, and runs its `use` against the service at `url`. */
async function compileAndUse(folder: string, url: string) {
  const program = ts.createProgram(
    [join(folder, 'use.ts')],
    {
      strict: true,
      noUnusedLocals: true,
      noEmit: true,
      skipLibCheck: true,
      experimentalDecorators: true,
      lib: ['lib.es2023.d.ts'],
      module: ts.ModuleKind.Preserve,
      types: ['node'],
      typeRoots: [join(ROOT, 'node_modules/@types')],
      paths: { 'nest-cloud-kubernetes/http': [join(ROOT, 'dist/esm/http/src/index.d.ts')] },
    },
    host,
  );
  const problems = ts
    .getPreEmitDiagnostics(program)
    .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'));
  expect(problems).toEqual([]);
  const { ShopClient } = await import(join(folder, 'shop.client.ts'));
  const { app } = await balanceOver([{ url }], {}, { imports: [ServiceClientModule.register([ShopClient])] });
  return (await import(join(folder, 'use.ts'))).use(app.get(ShopClient));
}

class Item {
  @ApiProperty({ readOnly: true, type: 'integer', format: 'int64' }) id!: number;
  @ApiProperty({ enum: ['new', 'used'], enumName: 'Condition' }) condition!: string;
  @ApiProperty({ type: String, nullable: true }) note!: string | null;
  @ApiPropertyOptional({ type: () => [Item] }) parts?: Item[];
}
class Search {
  @ApiProperty() text!: string;
  @ApiPropertyOptional() page?: number;
}

@Controller('items')
class ItemsController {
  @Get()
  @ApiQuery({ name: 'ids', type: [Number], explode: false })
  find(@Query() { text }: Search, @Query('ids', new ParseArrayPipe({ items: Number })) ids: number[]) {
    return { text, ids };
  }
  @Post()
  @ApiCreatedResponse({ type: Item })
  add(@Body() item: Item) {
    return Object.assign(item, { id: 1 });
  }
  @Get(':id/sold')
  @ApiOkResponse({ type: Boolean })
  isSold(@Param('id') id: string) {
    return id === 'sold';
  }
  @Get(':id/name')
  @ApiOkResponse({ type: String })
  name(@Param('id') id: string) {
    return id;
  }
  @Get(':id.png')
  @ApiProduces('image/png')
  @ApiOkResponse({ schema: { type: 'string', format: 'binary' } })
  photo(@Param('id') id: string) {
    return new StreamableFile(Buffer.from(id));
  }
  @Post('photos')
  @UseInterceptors(FileInterceptor('file'))
  @ApiConsumes('multipart/form-data')
  @ApiBody({ schema: { type: 'object', properties: { file: { type: 'string', format: 'binary' } } } })
  upload(@UploadedFile() file: any) {
    return { size: file.size };
  }
  @Delete(':id')
  @HttpCode(204)
  remove(@Param('id') _id: string) {}
}

test('a client from the document of @nestjs/swagger compiles, and calls the app', async () => {
  const { app, port } = await startWebApp({
    health: false,
    controllers: [ItemsController],
    prepare: (app) => app.setGlobalPrefix('api'),
  });
  const use = `import type { Item, ShopClient } from './shop.client.js';
    export async function use(shop: ShopClient) {
      const params = { id: '12' };
      const item: Item = await shop.itemsAdd({ body: { condition: 'new', note: null } });
      const sold: boolean = await shop.itemsIsSold({ params });
      const name: string = await shop.itemsName({ params });
      const photo: Buffer = await shop.itemsPhoto({ params });
      const found = await shop.itemsFind({ query: { text: 'a&b', ids: [1, 2] } });
      const uploaded = await shop.itemsUpload({ body: { file: new Blob(['abc']) } });
      return [item, sold, name, String(photo), found, uploaded, await shop.itemsRemove({ params })];
    }
    // @ts-expect-error
    export const noSuchCondition = (shop: ShopClient) => shop.itemsAdd({ body: { condition: 'odd', note: null } });
    // @ts-expect-error
    export const noText = (shop: ShopClient) => shop.itemsFind({ query: { ids: [] } });`;
  const document = JSON.stringify(SwaggerModule.createDocument(app, new DocumentBuilder().build()));
  const { folder, stdout } = await generate(document, 'openapi.json', { 'use.ts': use });
  expect(stdout).toContain('7 of 7 operations');
  expect(await compileAndUse(folder, `http://127.0.0.1:${port}`)).toEqual([
    { id: 1, condition: 'new', note: null },
    false,
    '12',
    '12',
    { text: 'a&b', ids: [1, 2] },
    { size: 3 },
    undefined,
  ]);
});

const giving = (schema: unknown, more = {}) => ({
  responses: { 200: { content: { 'application/json': { schema } } } },
  ...more,
});
const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });

test("a document's text stays text, and what a client cannot call is named", async () => {
  const code = 'throw new Error("ran")';
  const odd = `*/ ${code}; /* '"\`\${${code}}\\\n\u2028 // @ts-expect-error`;
  const pod = await startPod('a', ({ url }, response) => response.end(JSON.stringify(url)));
  const document = {
    openapi: '3.1.0',
    info: { title: odd },
    servers: [{ url: 'https://{host}/{version}/', variables: { version: { default: 'v1' } } }],
    paths: {
      "/a:b*'/{item-id}x/{n}:cancel": {
        get: giving(ref('Pet'), {
          operationId: 'then',
          summary: odd,
          parameters: [{ in: 'query', name: odd, description: odd, schema: { enum: [odd] } }],
        }),
        post: giving(ref('ShopClient'), { operationId: odd }),
        options: {},
      },
      '/twin': { get: giving({ type: ['integer', 'null'] }, { operationId: 'then' }) },
      '/remote': { get: giving({ properties: { a: ref('Pet'), b: { $ref: `${pod.url}/schema.json` } } }) },
      '/broken': { get: giving(ref(odd)) },
    },
    components: {
      schemas: {
        Pet: { properties: { kind: { type: 'string' } }, required: ['kind'], oneOf: [ref('Cat'), ref('Blob')] },
        Cat: { allOf: [ref('Pet'), { properties: { lives: { const: 9 } } }] },
        Blob: { description: odd, allOf: [ref('Pet')], tsType: code, title: odd },
        ShopClient: {
          properties: { [odd]: { description: odd, tsType: code } },
          additionalProperties: { type: 'number' },
        },
      },
    },
  };
  const use = `import type { Cat, ShopClient } from './shop.client.js';
    export const cat: Cat = { kind: 'cat', lives: 9 };
    export const use = (shop: ShopClient) => shop.then2({ params: { 'item-id': 'i', n: 1 } });`;
  const { folder, stdout } = await generate(stringify(document), 'openapi.yaml', { 'use.ts': use });
  expect(stdout).toMatch(/OPTIONS .*method.\n.*"\/remote".*outside the document.*\n.*"\/broken".*3 of 6/s);
  expect(pod.requests).toHaveLength(0);
  expect(await compileAndUse(folder, pod.url)).toBe("/v1/a:b*'/ix/1:cancel");
});

test("--check fails once the file is stale, which the project's formatter does not make it", async () => {
  const document = (path: string) => JSON.stringify({ openapi: '3.0.3', paths: { [path]: { get: {} } } });
  const { folder, out, run } = await generate(document('/a'), 'openapi.json', { '.prettierrc': '{ "semi": false }' });
  const written = readFileSync(out, 'utf8');
  expect(written).toContain('readonly getA = get("/a")\n');
  expect((await run('--check')).code).toBe(0);
  writeFileSync(join(folder, 'openapi.json'), document('/b'));
  expect(await run('--check')).toMatchObject({ code: 1, stdout: expect.stringContaining('stale') });
  expect(readFileSync(out, 'utf8')).toBe(written);
});

test.each([
  ['{ "swagger": "2.0" }', {}, 'Convert it'],
  ['{ "openapi": ', {}, 'cannot be read'],
  ['{ "openapi": "3.0.0", "paths": { "/": { "get": {} } } }', { 'shop.client.ts': 'mine' }, 'another --out'],
])('%s is refused with a remedy', async (document, files, remedy) => {
  expect(await generate(document, 'openapi.json', files)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(remedy),
  });
});
