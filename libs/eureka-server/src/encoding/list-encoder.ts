import { TimeSlice } from 'nest-cloud-kubernetes/core/internal';
import { type Format, type Frame, instanceFields } from 'nest-cloud-kubernetes/eureka/internal';
import type { Page } from '../registry/instance-list.js';
import { type GzipPart, gzipPart, gzipPieces } from './gzip-parts.js';

/** How a reader wants a list. */
export interface Variant {
  readonly format: Format;
  readonly compact: boolean;
  readonly gzip: boolean;
}

/** A body in pieces, which successive versions of a list share. */
export type Body = readonly Uint8Array[];

export function lengthOf(body: Body): number {
  return body.reduce((sum, piece) => sum + piece.length, 0);
}

// A larger body is sent in its pieces. Copying megabytes for each version would bring on a full garbage collection
// every few seconds.
const MAX_JOINED_BYTES = 512 * 1024;

interface Encoded<Part> {
  /** What came before the page decides how it starts. */
  readonly previousApp: string | undefined;
  readonly part: Part;
}

/** Encodes lists in one variant. Each page is encoded once, and its encoding lives as long as the page does. */
export class ListEncoder {
  pagesEncoded = 0;
  readonly #plain = new WeakMap<Page, Encoded<Buffer>>();
  readonly #zipped = new WeakMap<Page, Encoded<GzipPart>>();

  constructor(readonly variant: Variant) {}

  async encode(pages: readonly Page[], frame: Frame): Promise<Body> {
    const pieces = this.variant.gzip
      ? gzipPieces(await this.#parts(pages, frame, this.#zipped, gzipPart))
      : await this.#parts(pages, frame, this.#plain, (bytes) => bytes);
    return lengthOf(pieces) > MAX_JOINED_BYTES ? pieces : [Buffer.concat(pieces)];
  }

  async #parts<Part>(
    pages: readonly Page[],
    [open, close]: Frame,
    known: WeakMap<Page, Encoded<Part>>,
    pack: (bytes: Buffer) => Part,
  ): Promise<Part[]> {
    const slice = new TimeSlice();
    const parts = [pack(Buffer.from(open))];
    let previousApp: string | undefined;
    for (const page of pages) {
      let encoded = known.get(page);
      if (!encoded || encoded.previousApp !== previousApp) {
        if (slice.isSpent) await slice.next();
        encoded = { previousApp, part: pack(Buffer.from(this.#textOf(page, previousApp))) };
        known.set(page, encoded);
        this.pagesEncoded++;
      }
      parts.push(encoded.part);
      previousApp = page.at(-1)?.app;
    }
    return [...parts, pack(Buffer.from(this.#endOf(previousApp) + close))];
  }

  #textOf(page: Page, previousApp: string | undefined): string {
    const { format, compact } = this.variant;
    let text = '';
    let app = previousApp;
    for (const info of page) {
      const separator = app === undefined ? '' : format.separator;
      text += info.app === app ? separator : this.#endOf(app) + separator + format.application(info.app)[0];
      text += format.instance(instanceFields(info, compact));
      app = info.app;
    }
    return text;
  }

  #endOf(app: string | undefined): string {
    return app === undefined ? '' : this.variant.format.application(app)[1];
  }
}
