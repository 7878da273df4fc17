// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { readBoolean } from './binding/convert.js';
export { BindingError } from './binding/config-error.js';
export type { PreparedChange } from './binding/live-binding.js';
export { BootEnvironment, type ProcessInput } from './boot-environment.js';
export { BootFailure } from './boot-failure.js';
export { SharedEnvironmentModule } from './environment.module.js';
export { ExternalSources, type SourceUnit } from './external-sources.js';
export {
  type Activation,
  activeDocuments,
  type ConfigDocument,
  EXTENSIONS,
  splitFileName,
} from './formats/documents.js';
export { LayeredEnvironment } from './layered-environment.js';
export { parseProfileExpression } from './profiles/expression.js';
export { idOf, kebabCase, parseKey } from './properties/key.js';
export { plainKey, prefixed, type PropertySource, type UnreadFile } from './properties/property.js';
export { defineSettings, type OptionsOf, type Settings, type ValueOf } from './settings/define-settings.js';
export { duration, group, integer, optional, positiveDuration, setting, size } from './settings/setting.js';
export { DocumentCache } from './sources/document-cache.js';
export { isAbsence, readText, unreadable } from './sources/read-text.js';
export { maskWithParts, redact, redactWithParts } from './properties/redact.js';
export { LIMITS } from './properties/limits.js';
export { describeEntry, type Snapshot } from './properties/snapshot.js';
export { sourceVariables } from './reload/source-checks.js';
export { noteCopiedVariables, wasStartedWith } from './sources/copied-variables.js';
export { assignVariable, isLaidVariable, layVariables, ownVariable, type Variables } from './sources/laid-variables.js';
export { folderOnDisk, type WorkingFolder } from './sources/local-files.js';
export { parseDotenv } from './formats/dotenv.js';
export type { SourceText } from './formats/source-text.js';
export { type Tree, TreeReader } from './formats/yaml-tree.js';
export { isPlainObject } from './binding/cursor.js';
export { classSchema, isValidatedClass } from './classes/class-schema.js';
