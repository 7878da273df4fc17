/** What to show, as plain data. A string is always shown as text: there is no way to give markup. */
export type View = Tag | string | number | false | null | undefined | readonly View[];

/** Keep `style` to figures of our own, such as `--share: 40%`. `false` and `undefined` leave an attribute out. */
export type Attributes = Readonly<Record<string, string | number | false | undefined>>;

export interface Tag {
  readonly name: string;
  readonly attributes: Attributes;
  readonly children: readonly (Tag | string)[];
}

/** An element. `selector` is its name and any classes: `td.number.muted`. */
export function h(selector: string, attributes: Attributes = {}, ...children: View[]): Tag {
  const [name = 'div', ...classes] = selector.split('.');
  const all = [...classes, attributes.class].filter(Boolean).join(' ');
  return { name, attributes: { ...attributes, class: all || undefined }, children: flatten(children) };
}

export function flatten(view: View): (Tag | string)[] {
  if (Array.isArray(view)) return view.flatMap(flatten);
  if (view === false || view === null || view === undefined) return [];
  return [typeof view === 'object' ? (view as Tag) : String(view)];
}
