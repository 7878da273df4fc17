import type { IncomingMessage } from 'node:http';
import { Controller, Inject, Req, Res, StreamableFile, type Type, VERSION_NEUTRAL } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { HiddenFromSwagger, Startup } from 'nest-cloud-kubernetes/runtime/internal';
import { headersOf } from './exchange.js';
import { Router } from './router.js';

/**
 * Serves the endpoints on the app's port, behind its middleware and guards. Nest keeps paths on the class, and these
 * depend on settings, so each `forRoot` gets a class of its own for `mountRoutes` to complete.
 */
export function createController(): Type {
  @Controller({ version: VERSION_NEUTRAL })
  @HiddenFromSwagger()
  class ManagementController {
    constructor(
      @Inject(Router) private readonly router: Router,
      @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
      @Inject(Startup) private readonly startup: Startup,
    ) {}

    async read(@Req() request: IncomingMessage, @Res() response: unknown): Promise<void> {
      this.startup.servesHttp();
      const answer = await this.router.answer(request, 'app');
      const adapter = this.host.httpAdapter;
      for (const [name, value] of Object.entries(headersOf(answer))) adapter.setHeader(response, name, value);
      const { body, status } = answer;
      adapter.reply(response, typeof body === 'string' ? body : new StreamableFile(body), status);
    }

    write(@Req() request: IncomingMessage, @Res() response: unknown): Promise<void> {
      return this.read(request, response);
    }
  }
  return ManagementController;
}
