import { expect, test } from '@jest/globals';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { HelloController, startWebApp } from '../../../../test/support/web-app.js';

test("the app's OpenAPI document has its own routes, and none of the endpoints", async () => {
  const { app, web } = await startWebApp({ controllers: [HelloController] });
  expect((await web('/info')).status).toBe(200);
  expect(Object.keys(SwaggerModule.createDocument(app, new DocumentBuilder().build()).paths)).toEqual(['/hello']);
});
