/** Far above what settings need, and low enough that a hostile or mistaken file is refused quickly. */
export const LIMITS = {
  /** Kubernetes allows 1 MiB for a whole ConfigMap. */
  fileBytes: 16 * 1024 * 1024,
  keyParts: 64,
  /** For one file. It is what stops an alias bomb. */
  valuesFromAliases: 100_000,
  placeholderDepth: 32,
  resolvedLength: 4 * 1024 * 1024,
  /** Of all keys with placeholders together, or thousands of keys could each name the longest one. */
  resolvedLengthInAll: 64 * 1024 * 1024,
} as const;
