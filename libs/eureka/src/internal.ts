// For the registry, which shares the wire format and the transport. Only what `index.ts` exports is public.
export * from './index.js';
export { repeat } from './repeat.js';
export { type ClientSettings, eurekaClientSettings, ignoredBecause } from './settings.js';
export { type Answer, describeRefusal, EurekaHttp } from './transport/eureka-http.js';
export { readBody } from './transport/read-body.js';
export { basicAuthorization, parseAddress, type ServerAddress, serversByZone } from './transport/server-address.js';
export { type Fields, fieldsOf, integerOf, listOf, malformed, parseJson, textOf } from './wire/fields.js';
export { type Format, type Frame, JSON_FORMAT, XML_FORMAT } from './wire/formats.js';
export * from './wire/instance-info.js';
export { readApplications } from './wire/read-applications.js';
export { readInstance, readMetadata } from './wire/read-instance.js';
export { parseXml } from './wire/read-xml.js';
export { StatusCounts } from './wire/status-counts.js';
export { instanceFields } from './wire/write-instance.js';
