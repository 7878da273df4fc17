import { Generation } from 'nest-cloud-kubernetes/config/internal';
import { messageOf } from 'nest-cloud-kubernetes/core/internal';
import { BindingError, describeEntry, idOf, redactWithParts } from 'nest-cloud-kubernetes/environment/internal';
import type { Findings } from '../doctor/report.js';
import type { SettledApp } from './app.js';

/** What the pod will have, and cannot be seen from here. */
export interface Unseen {
  /** Keys or variables. '' stands for any. */
  readonly names: readonly string[];
  /** Whether some are variables of the pod, which alone are there from the start. */
  readonly hasVariables: boolean;
  readonly holder: string;
}

/** Runs the app's schemas and validators as its boot does. A wrong value always fails; a missing one may yet be supplied. */
export async function checkSchemas(
  app: SettledApp,
  unseen: Unseen,
  report: Findings,
  secretValues: readonly string[] = [],
): Promise<void> {
  const { environment, bindSchemas, configRoots } = app;
  const { snapshot } = environment;
  const lettersOf = (name: string): string => idOf(name).replaceAll('.', '');
  const isUnseen = (key: string): boolean =>
    unseen.names.some((name) => name === '' || key === '' || lettersOf(name).startsWith(lettersOf(key)));
  const fail = (message: string, mayBeMended: boolean): void =>
    mayBeMended
      ? report.warn(`${message}\nThe boot will fail, unless ${unseen.holder} mend this.`)
      : report.error(message);

  let fitting = 0;
  for (const bind of bindSchemas) {
    try {
      bind(environment);
      fitting++;
    } catch (error) {
      fail(messageOf(error), error instanceof BindingError && error.unset?.every(isUnseen) === true);
    }
  }
  if (fitting > 0) report.add('ok', `The values fit ${fitting} of the app's ${bindSchemas.length} schemas.`);

  for (const { message, nearest } of environment.unknownKeys()) {
    // If the key that was meant is unset, the pod runs on a default. Otherwise this may be the old name of a renamed key.
    if (snapshot.find(nearest).length === 0 && !snapshot.hasUnder(nearest)) report.error(message);
    else report.warn(message);
  }

  if (configRoots.length === 0) return;
  try {
    for (const { earlyReads } of configRoots) earlyReads.refuseWrongOnes(snapshot);
  } catch (error) {
    fail(messageOf(error), unseen.hasVariables);
  }
  try {
    await Generation.of(configRoots, snapshot, app.boot.copied.keys());
    report.add('ok', '@nestjs/config accepts the values.');
  } catch (error) {
    // A validator's error is free text. Any variable that it names and that is set is taken for the wrong one.
    const message = messageOf(error);
    const named = new Set(message.match(/\b[A-Z][A-Z\d_]+\b/g));
    const blamed = [...named].flatMap(
      (name) => snapshot.find(name).find(({ property }) => property.variable === name) ?? [],
    );
    fail(
      [redactWithParts(snapshot, message, secretValues), ...blamed.map((entry) => `See ${describeEntry(entry)}.`)].join(
        '\n',
      ),
      unseen.names.length > 0 && blamed.length === 0,
    );
  }
}
