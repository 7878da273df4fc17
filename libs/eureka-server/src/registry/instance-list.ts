import { type InstanceInfo, StatusCounts } from 'nest-cloud-kubernetes/eureka/internal';

/** Never empty and never changed, so its encodings can be kept for as long as it lives. */
export type Page = readonly InstanceInfo[];

// Small enough to encode again within one slice of time, and large enough to compress well.
const MAX_PAGE_LENGTH = 96;
const CHURN_CHANGES = 10;
const CHURN_WINDOW_MS = 2000;

/** Instances sorted by application and id, in pages. A change replaces one page and leaves the others as they are. */
export class InstanceList {
  readonly counts = new StatusCounts();
  size = 0;
  /** Grows with each change. */
  version = 0;
  readonly #pages: Page[] = [];
  readonly #changedAt: number[] = [];

  /** Whether it has been changing several times a second. */
  get isChurning(): boolean {
    // The slot that the next change will take holds the oldest time.
    return performance.now() - (this.#changedAt[this.version % CHURN_CHANGES] ?? -Infinity) < CHURN_WINDOW_MS;
  }

  /** The list as it is now, unaffected by later changes. */
  pages(): readonly Page[] {
    return [...this.#pages];
  }

  first(count: number): InstanceInfo[] {
    const found: InstanceInfo[] = [];
    for (const page of this.#pages) if (found.push(...page) >= count) break;
    return found.slice(0, count);
  }

  get(app: string, id: string): InstanceInfo | undefined {
    return this.#locate(app, id).found;
  }

  put(info: InstanceInfo): void {
    const { pageIndex, page, index, found } = this.#locate(info.app, info.id);
    this.#replace(pageIndex, 1, page.toSpliced(index, found ? 1 : 0, info));
    this.#noteChange(found, info);
  }

  remove(app: string, id: string): void {
    const { pageIndex, page, index, found } = this.#locate(app, id);
    if (!found) return;
    const rest = page.toSpliced(index, 1);
    const next = this.#pages[pageIndex + 1];
    if (next && rest.length < MAX_PAGE_LENGTH / 4) this.#replace(pageIndex, 2, [...rest, ...next]);
    else this.#replace(pageIndex, 1, rest);
    this.#noteChange(found, undefined);
  }

  #locate(app: string, id: string): { pageIndex: number; page: Page; index: number; found?: InstanceInfo } {
    const precedes = (info?: InstanceInfo): boolean => !!info && (info.app === app ? info.id < id : info.app < app);
    const following = firstNot(this.#pages, (page) => precedes(page.at(-1)));
    const pageIndex = Math.max(0, Math.min(following, this.#pages.length - 1));
    const page = this.#pages[pageIndex] ?? [];
    const index = firstNot(page, precedes);
    const there = page[index];
    return { pageIndex, page, index, found: there?.app === app && there.id === id ? there : undefined };
  }

  #replace(pageIndex: number, count: number, instances: Page): void {
    const half = instances.length >> 1;
    const pages = instances.length > MAX_PAGE_LENGTH ? [instances.slice(0, half), instances.slice(half)] : [instances];
    this.#pages.splice(pageIndex, count, ...(instances.length > 0 ? pages : []));
  }

  #noteChange(before: InstanceInfo | undefined, after: InstanceInfo | undefined): void {
    this.counts.move(before?.status, after?.status);
    this.size += (after ? 1 : 0) - (before ? 1 : 0);
    this.#changedAt[this.version++ % CHURN_CHANGES] = performance.now();
  }
}

/** A binary search for the first item that fails a test which all before it pass. */
function firstNot<T>(items: readonly T[], test: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
