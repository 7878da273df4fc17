import { SetMetadata } from '@nestjs/common';

/** What `@ApiExcludeController()` leaves. Importing it would make @nestjs/swagger required. */
export function HiddenFromSwagger(): ClassDecorator {
  return SetMetadata('swagger/apiExcludeController', [true]);
}
