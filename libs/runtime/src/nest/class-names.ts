/**
 * Whether a class of this name is among those of `value`. `instanceof` would need an import, which would make an optional
 * library a required one, and would miss a second copy of it.
 */
export function extendsClassNamed(value: unknown, name: string): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype?.constructor?.name === name || extendsClassNamed(prototype, name);
}
