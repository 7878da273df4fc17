import type { Fields } from './fields.js';
import { xmlElement } from './write-xml.js';

/** The text before and after something. */
export type Frame = readonly [open: string, close: string];

/** JSON or XML, in pieces, so that a long list can be written a part at a time. */
export interface Format {
  readonly contentType: string;
  /** Between two instances, and between two applications. */
  readonly separator: string;
  /** A whole small document. */
  document(root: string, fields: Fields): string;
  /** An instance in a list. */
  instance(fields: Fields): string;
  application(name: string): Frame;
  /** Around the only application of a document. */
  readonly loneApplication: Frame;
  applications(version: number, hashCode: string): Frame;
}

export const JSON_FORMAT: Format = {
  contentType: 'application/json',
  separator: ',',
  document: (root, fields) => JSON.stringify({ [root]: fields }),
  instance: (fields) => JSON.stringify(fields),
  application: (name) => [`{"name":${JSON.stringify(name)},"instance":[`, ']}'],
  loneApplication: ['{"application":', '}'],
  applications: (version, hashCode) => [
    `{"applications":{"versions__delta":"${version}","apps__hashcode":"${hashCode}","application":[`,
    ']}}',
  ],
};

export const XML_FORMAT: Format = {
  contentType: 'application/xml',
  separator: '',
  document: xmlElement,
  instance: (fields) => xmlElement('instance', fields),
  application: (name) => [`<application>${xmlElement('name', name)}`, '</application>'],
  loneApplication: ['', ''],
  applications: (version, hashCode) => [
    `<applications>${xmlElement('versions__delta', version)}${xmlElement('apps__hashcode', hashCode)}`,
    '</applications>',
  ],
};
