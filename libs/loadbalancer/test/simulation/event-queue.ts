interface Event {
  readonly at: number;
  readonly order: number;
  readonly run: () => void;
}

const isBefore = (a: Event, b: Event) => a.at < b.at || (a.at === b.at && a.order < b.order);

/** The simulation's clock: a binary heap of what happens when. */
export class EventQueue {
  now = 0;
  readonly #heap: Event[] = [];
  #added = 0;

  add(at: number, run: () => void) {
    if (at === Infinity) return;
    const heap = this.#heap;
    const event = { at: Math.max(at, this.now), order: this.#added++, run };
    let slot = heap.length;
    for (; slot > 0 && isBefore(event, heap[(slot - 1) >> 1]); slot = (slot - 1) >> 1)
      heap[slot] = heap[(slot - 1) >> 1];
    heap[slot] = event;
  }

  runAll() {
    const heap = this.#heap;
    while (heap.length > 0) {
      const first = heap[0];
      const last = heap.pop()!;
      let slot = 0;
      for (let child = 1; child < heap.length; child = 2 * slot + 1) {
        if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
        if (!isBefore(heap[child], last)) break;
        heap[slot] = heap[child];
        slot = child;
      }
      if (heap.length > 0) heap[slot] = last;
      this.now = first.at;
      first.run();
    }
  }
}
