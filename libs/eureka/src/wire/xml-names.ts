// Metadata keys become element names, so Eureka escapes them: `_` as `__`, `$` as `_-`, others as `_.` and hex.

const SHORT_FORMS: Readonly<Record<string, string>> = { _: '__', $: '_-' };

export function escapeName(key: string): string {
  return key.replace(
    /^[^A-Za-z]|[^A-Za-z\d.-]/g,
    (character) => SHORT_FORMS[character] ?? `_.${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function unescapeName(name: string): string {
  return name.replace(/__|_-|_\.([\da-fA-F]{4})/g, (escape, hex?: string) => {
    if (hex) return String.fromCharCode(parseInt(hex, 16));
    return escape === '__' ? '_' : '$';
  });
}
