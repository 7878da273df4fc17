import { type ArgumentsHost, Catch, HttpException, HttpStatus } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { NestCloudError } from 'nest-cloud-kubernetes';

/** Shows why a look-up or a call failed, as suits a sample. A public API would keep the message to its log. */
@Catch(NestCloudError)
export class UpstreamErrorFilter extends BaseExceptionFilter {
  override catch({ code, message }: NestCloudError, host: ArgumentsHost): void {
    super.catch(new HttpException({ code, message }, HttpStatus.BAD_GATEWAY), host);
  }
}
