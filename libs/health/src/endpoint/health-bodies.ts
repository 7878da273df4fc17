import type { Component, Report } from '../checks/report.js';

/** How much of a report its reader may see. */
export type Depth = 'status' | 'components' | 'details';

export interface TerminusBody extends Record<'info' | 'error' | 'details', Record<string, Component>> {
  readonly status: Report['status'];
}

/** Details that JSON cannot hold, such as a BigInt or a cycle, are left out instead of failing the answer. */
export function withSafeDetails<T>(depth: Depth, render: (depth: Depth) => T): T {
  try {
    return render(depth);
  } catch (error) {
    if (depth !== 'details') throw error;
    return render('components');
  }
}

export function terminusBody({ status, components }: Report, depth: Depth): TerminusBody {
  const body: TerminusBody = { status, info: {}, error: {}, details: {} };
  for (const [name, component] of depth === 'status' ? [] : Object.entries(components)) {
    const shown = depth === 'details' ? component : { status: component.status };
    body[component.status === 'down' ? 'error' : 'info'][name] = body.details[name] = shown;
  }
  return body;
}

export function actuatorBody({ components }: Report, depth: Depth, groups?: readonly string[]): object {
  const entries = Object.entries(components).map(
    ([name, component]) => [name, actuatorComponent(name, component, depth)] as const,
  );
  const status =
    ['DOWN', 'OUT_OF_SERVICE'].find((worst) => entries.some(([, entry]) => entry.status === worst)) ?? 'UP';
  return { status, components: depth === 'status' ? undefined : Object.fromEntries(entries), groups };
}

export function actuatorComponent(
  name: string,
  { status, ...details }: Component,
  depth: Depth,
): { status: string; details?: object } {
  const failed = name === 'readinessState' || name === 'startupState' ? 'OUT_OF_SERVICE' : 'DOWN';
  const hasDetails = depth === 'details' && Object.keys(details).length > 0;
  return { status: status === 'down' ? failed : 'UP', details: hasDetails ? details : undefined };
}
