import { parseProfileExpression } from 'nest-cloud-kubernetes/environment/internal';

/** The active profiles. They are decided at boot, by arguments, variables and local files, and never change. */
export class Profiles {
  /** @param active From lowest to highest. */
  constructor(readonly active: readonly string[]) {}

  /** Whether an expression such as `prod & !(eu | us)` holds. Throws `PROFILE_INVALID` for a malformed one. */
  accepts(expression: string): boolean {
    return parseProfileExpression(expression)(this.active);
  }
}
