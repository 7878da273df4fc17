import { type Format, type Frame, JSON_FORMAT, XML_FORMAT } from 'nest-cloud-kubernetes/eureka/internal';
import type { Catalog } from '../registry/catalog.js';
import { InstanceList } from '../registry/instance-list.js';
import { ListDocument } from './list-document.js';
import { type Body, ListEncoder, type Variant } from './list-encoder.js';

// What Eureka writes as versions__delta outside deltas.
const FULL_VERSION = 1;
const VIP_VERSION = -1;

type Answer = Body | Promise<Body>;

/** The encoded answers to every read of a list, in one variant. */
class VariantDocuments {
  readonly encoder: ListEncoder;
  readonly #documents = new WeakMap<InstanceList, ListDocument>();
  readonly #nothing = new InstanceList();
  readonly #format: Format;

  constructor(
    private readonly catalog: Catalog,
    variant: Variant,
  ) {
    this.encoder = new ListEncoder(variant);
    this.#format = variant.format;
  }

  all(): Answer {
    const { all } = this.catalog;
    return this.#read(all, () => this.#format.applications(FULL_VERSION, all.counts.hashCode));
  }

  /** It carries the hash of the whole registry, and so follows that too. */
  delta(): Answer {
    const { all, delta } = this.catalog;
    const version = (): number => all.version + delta.list.version;
    return this.#read(delta.list, () => this.#format.applications(version(), all.counts.hashCode), version);
  }

  application(list: InstanceList): Answer {
    return this.#read(list, () => this.#format.loneApplication);
  }

  vip(list = this.#nothing): Answer {
    return this.#read(list, () => this.#format.applications(VIP_VERSION, list.counts.hashCode));
  }

  #read(list: InstanceList, frame: () => Frame, version = (): number => list.version): Answer {
    let document = this.#documents.get(list);
    if (!document) this.#documents.set(list, (document = new ListDocument(list, this.encoder, frame, version)));
    return document.read();
  }
}

/** The response cache: every variant that a reader can ask for. None costs anything until it is read. */
export class Documents {
  readonly #variants: readonly VariantDocuments[];

  constructor(catalog: Catalog) {
    this.#variants = [JSON_FORMAT, XML_FORMAT].flatMap((format) =>
      [false, true].flatMap((compact) =>
        [false, true].map((gzip) => new VariantDocuments(catalog, { format, compact, gzip })),
      ),
    );
  }

  get pagesEncoded(): number {
    return this.#variants.reduce((sum, { encoder }) => sum + encoder.pagesEncoded, 0);
  }

  in({ format, compact, gzip }: Variant): VariantDocuments {
    const matches = ({ encoder: { variant } }: VariantDocuments): boolean =>
      variant.format === format && variant.compact === compact && variant.gzip === gzip;
    return this.#variants.find(matches) as VariantDocuments;
  }
}
