import { Logger } from '@nestjs/common';

/**
 * The check at boot that goes with each use of another package's private member. Such a use fails in silence when that
 * package changes, so this says which member is gone and what no longer works. It gives `holds` back.
 */
export function expectPrivateMember(holds: boolean, member: string, consequence: string): boolean {
  if (!holds) {
    new Logger('Compatibility').warn(
      `${member} is not as nest-cloud-kubernetes expects, so ${consequence}. ` +
        'Upgrade nest-cloud-kubernetes, or go back to the earlier version of that package.',
    );
  }
  return holds;
}
