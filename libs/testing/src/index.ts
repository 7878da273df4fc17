export type { ApiRequest, Verb } from './api/api-request.js';
export type { AccessRule } from './api/rbac.js';
export type { ObjectOptions, ServiceOptions } from './cluster-editor.js';
export { type ConnectionOptions, EmbeddedApiServer, type EmbeddedApiServerOptions } from './embedded-api-server.js';
export type { StagedFailure } from './faults/fault-plan.js';
export type { Faults } from './faults/faults.js';
export type { InstanceHandle, InstanceOptions } from './instance.js';
export { type Certificate, selfSignedCertificate } from './network/certificate.js';
export type { Manifest, ObjectMeta } from './store/manifest.js';
