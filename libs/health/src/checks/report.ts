/** One entry of a terminus result: a status, with any details beside it. */
export interface Component {
  readonly status: 'up' | 'degraded' | 'down';
  readonly [detail: string]: unknown;
}

export type Components = Readonly<Record<string, Component>>;

export interface Report {
  /** As terminus names it. */
  readonly status: 'ok' | 'degraded' | 'error' | 'shutting_down';
  readonly components: Components;
}

export function passes({ status }: Report): boolean {
  return status === 'ok' || status === 'degraded';
}

export function reportOf(results: readonly Components[], isDraining: boolean): Report {
  const components: Record<string, Component> = {};
  let status: Report['status'] = 'ok';
  for (const result of results) {
    for (const [key, component] of Object.entries(result)) {
      // Two indicators may use one key, and a pass must not hide a failure.
      if (components[key]?.status !== 'down') components[key] = component;
      if (component.status === 'down') status = isDraining ? 'shutting_down' : 'error';
      else if (component.status === 'degraded' && status === 'ok') status = 'degraded';
    }
  }
  return { status, components };
}
