import { Logger } from '@nestjs/common';
import { recordingLogger } from '../../../../test/support/app.js';

export const compatibilityWarnings = (logs: readonly string[]) =>
  logs.filter((line) => line.includes('is not as nest-cloud-kubernetes expects'));

/** What the checks say during `action`, outside an app. */
export function warningsOf(action: () => unknown) {
  const logger = recordingLogger();
  Logger.overrideLogger(logger);
  action();
  return compatibilityWarnings(logger.lines);
}
