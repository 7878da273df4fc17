/**
 * The megabytes in a V8 heap snapshot. Code is counted apart: V8 compiles a megabyte or two more as each fault's path
 * runs for the first times.
 */
export function weighHeap({ snapshot: { meta }, nodes }: any) {
  const [type, size] = ['type', 'self_size'].map((field) => meta.node_fields.indexOf(field));
  const code = meta.node_types[type].indexOf('code');
  const heap = { dataMb: 0, codeMb: 0 };
  for (let node = 0; node < nodes.length; node += meta.node_fields.length)
    heap[nodes[node + type] === code ? 'codeMb' : 'dataMb'] += nodes[node + size] / 2 ** 20;
  return heap;
}
