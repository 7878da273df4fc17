// For the package's other libs. Only what `index.ts` exports is public.
export * from './index.js';
export { readBoolean } from './binding/convert.js';
export { BootEnvironment } from './boot-environment.js';
export { classSchema, isValidatedClass } from './classes/class-schema.js';
export { SharedEnvironmentModule } from './environment.module.js';
export { ExternalSources } from './external-sources.js';
export { type Activation, activeDocuments, EXTENSIONS, splitFileName } from './formats/documents.js';
export { LayeredEnvironment } from './layered-environment.js';
export { parseProfileExpression } from './profiles/expression.js';
export { kebabCase, parseKey } from './properties/key.js';
export { property, type PropertySource } from './properties/property.js';
export { defineSettings, type OptionsOf, type Settings, type ValueOf } from './settings/define-settings.js';
export { duration, group, integer, optional, positiveDuration, setting, size } from './settings/setting.js';
export { DocumentCache } from './sources/document-cache.js';
export { isAbsence, readText, unreadable } from './sources/read-text.js';
export { redact } from './properties/redact.js';
export { LIMITS } from './properties/limits.js';
export type { Snapshot } from './properties/snapshot.js';
