/** A metric, read when it is scraped. Label values must come from a bounded set. */
export type Metric = { readonly name: string; readonly help: string } & (
  | { readonly type: SimpleType; readonly samples: readonly Sample[] }
  | { readonly type: 'histogram'; readonly bounds: readonly number[]; readonly samples: readonly HistogramSample[] }
);

type SimpleType = 'counter' | 'gauge';
type Labels = Readonly<Record<string, string>>;

export interface Sample {
  readonly labels: Labels;
  readonly value: number;
}

export interface HistogramSample {
  readonly labels: Labels;
  /** Observations in each bucket, not cumulative: one count for each bound, then one for all above the last. */
  readonly counts: readonly number[];
  readonly sum: number;
}

/** A counter or gauge with one sample. */
export function plainMetric(type: SimpleType, name: string, help: string, value: number, labels: Labels = {}): Metric {
  return { type, name, help, samples: [{ labels, value }] };
}

/** A counter or gauge with one sample for each value of one label. */
export function labelledMetric(
  type: SimpleType,
  name: string,
  help: string,
  label: string,
  values: Readonly<Record<string, number>>,
): Metric {
  const samples = Object.entries(values).map(([text, value]) => ({ labels: { [label]: text }, value }));
  return { type, name, help, samples };
}
