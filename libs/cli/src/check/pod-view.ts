import { posix } from 'node:path';
import type { WorkingFolder } from 'nest-cloud-kubernetes/environment/internal';
import { POD_VARIABLES } from '../app/surroundings.js';
import { describe, type Field, keysOf, type Manifest, type Manifests, type ObjectKeys } from './manifests.js';
import type { Workload } from './workloads.js';

export type MountedKey = NonNullable<ReturnType<ObjectKeys['get']>> & {
  readonly object: Manifest;
  readonly key: string;
};

/** What the kubelet would give one container: its variables, its arguments and its files. */
export class PodView {
  readonly variables = new Map<string, string>();
  /** Where each variable is set. */
  readonly places = new Map<string, string>();
  /** The values that its variables take from Secrets, which the process itself cannot tell from others. */
  readonly secretValues: string[] = [];
  /** By absolute path. */
  readonly files = new Map<string, MountedKey>();
  /** Each mount, and whether all that it holds is known. */
  readonly mounts = new Map<string, boolean>();
  /** The Secrets that it uses, and the input lacks. */
  readonly unknownSecrets = new Set<string>();
  /** The variables that come from those. '' stands for any. */
  readonly unknownVariables = new Set<string>();
  /** Why the kubelet would not start it. */
  readonly faults: string[] = [];
  readonly args: readonly string[];
  readonly workingDir: string;

  constructor(
    private readonly workload: Workload,
    private readonly manifests: Manifests,
    image: { readonly variables: ReadonlyMap<string, string>; readonly workingDir: string },
  ) {
    const { container, manifest } = workload;
    for (const [name, value] of [...Object.entries({ ...POD_VARIABLES, HOSTNAME: manifest.name }), ...image.variables])
      this.variables.set(name, value);
    for (const source of container.at('envFrom').items) this.#addAll(source);
    for (const variable of container.at('env').items) this.#add(variable);
    for (const mount of container.at('volumeMounts').items) this.#mount(mount);
    this.args = [...container.at('command').texts, ...container.at('args').texts].map(
      (arg) => this.#expand(arg) ?? arg,
    );
    this.workingDir = container.at('workingDir').text || image.workingDir;
  }

  /** The image's working folder, with whatever is mounted into it. */
  folderOver(image: WorkingFolder): WorkingFolder {
    const isHidden = (path: string): boolean =>
      [...this.mounts.keys()].some((mount) => mount.length > this.workingDir.length && isAtOrBelow(path, mount));
    return {
      path: image.path,
      namesIn: (folder) => {
        const path = posix.resolve(this.workingDir, folder);
        const mounted = [...this.files.keys()].filter((file) => posix.dirname(file) === path);
        return [
          ...new Set([
            ...(isHidden(path) ? [] : image.namesIn(folder)),
            ...mounted.map((file) => posix.basename(file)),
          ]),
        ];
      },
      read: (file) => {
        const path = posix.resolve(this.workingDir, file.replaceAll('\\', '/'));
        const mounted = this.files.get(path);
        if (!mounted) return isHidden(path) ? undefined : image.read(file);
        const { object, key, content, line, isBlock } = mounted;
        return {
          name: `${describe(object)} in ${object.root.fileName} (${key}${isBlock ? '' : `, which is on line ${line}`})`,
          text: '\n'.repeat(isBlock ? line : 0) + content.toString(),
          secret: object.kind === 'Secret',
        };
      },
    };
  }

  #addAll(source: Field): void {
    const kind = source.at('secretRef').isSet ? 'Secret' : 'ConfigMap';
    const object = this.#objectOf(kind, source.at(kind === 'Secret' ? 'secretRef' : 'configMapRef'));
    if (!object && kind === 'Secret') this.unknownVariables.add('');
    if (!object) return;
    for (const [key, value] of keysOf(object))
      this.#take((source.at('prefix').text ?? '') + key, { ...value, object, key });
  }

  #add(variable: Field): void {
    const name = variable.at('name').text ?? '';
    const from = variable.at('valueFrom');
    const place = `${describe(this.workload.manifest)} in ${variable.place}`;
    if (!from.isSet) return this.#set(name, this.#expand(variable.at('value').text ?? ''), place);
    if (from.at('fieldRef').isSet) return this.#set(name, this.#podField(from.at('fieldRef', 'fieldPath').text), place);
    if (from.at('resourceFieldRef').isSet) return this.#set(name, '1', place);
    const kind = from.at('configMapKeyRef').isSet ? 'ConfigMap' : 'Secret';
    const reference = from.at(kind === 'Secret' ? 'secretKeyRef' : 'configMapKeyRef');
    const object = this.#objectOf(kind, reference);
    if (!object) return kind === 'Secret' ? this.#set(name, undefined, place) : undefined;
    const key = this.#keyOf(object, reference.at('key'), reference);
    if (key) this.#take(name, key);
  }

  #take(name: string, { object, content, line }: MountedKey): void {
    this.#set(name, content.toString(), placeIn(object, line));
    if (object.kind === 'Secret') this.secretValues.push(content.toString());
  }

  /** Without a value, it is set but unknown. */
  #set(name: string, value: string | undefined, place: string): void {
    this.places.set(name, place);
    this.unknownVariables.delete(name);
    this.variables.delete(name);
    if (value === undefined) this.unknownVariables.add(name);
    else this.variables.set(name, value);
  }

  /** `$(NAME)` as Kubernetes reads it. `undefined` if it names an unknown variable. */
  #expand(text: string): string | undefined {
    let isKnown = true;
    const expanded = text.replace(/\$\$|\$\(([^)]+)\)/g, (written, name?: string) => {
      if (name === undefined) return '$';
      isKnown &&= this.variables.has(name) || !(this.unknownVariables.has(name) || this.unknownVariables.has(''));
      return this.variables.get(name) ?? written;
    });
    return isKnown ? expanded : undefined;
  }

  /** What is not decided yet gets a stand-in of the right form. */
  #podField(path = ''): string {
    const { manifest, pod } = this.workload;
    const [, group, key] = /^metadata\.(labels|annotations)\['(.*)'\]$/.exec(path) ?? [];
    if (group && key) return pod.at('metadata', group, key).text ?? '';
    if (path === 'metadata.namespace') return manifest.namespace;
    return path.startsWith('status.') ? '127.0.0.1' : manifest.name;
  }

  #mount(mount: Field): void {
    const volumes = this.workload.pod.at('spec', 'volumes').items;
    const volume = volumes.find((each) => each.at('name').text === mount.at('name').text);
    if (!volume)
      return void this.faults.push(`The mount at ${mount.place} names no volume of the pod. Add the volume.`);
    const at = posix.resolve('/', mount.at('mountPath').text ?? '');
    const subPath = posix.resolve('/', mount.at('subPath').text ?? '');
    const sources = volume.at('projected').isSet ? volume.at('projected', 'sources').items : [volume];
    const areKnown = sources.map((source) => {
      const kind = source.at('secret').isSet ? 'Secret' : 'ConfigMap';
      const reference = source.at(kind === 'Secret' ? 'secret' : 'configMap');
      // Such as a CSI volume, or one that an init container fills.
      if (!reference.isSet) return false;
      const object = this.#objectOf(kind, reference);
      if (!object) return kind === 'ConfigMap';
      for (const [path, key] of this.#projected(object, reference))
        if (isAtOrBelow(path, subPath)) this.files.set(posix.resolve(at, posix.relative(subPath, path)), key);
      return true;
    });
    this.mounts.set(at, !areKnown.includes(false));
  }

  #projected(object: Manifest, reference: Field): [string, MountedKey][] {
    const { items } = reference.at('items');
    if (items.length === 0) return [...keysOf(object)].map(([key, value]) => [`/${key}`, { ...value, object, key }]);
    return items.flatMap((item): [string, MountedKey][] => {
      const key = this.#keyOf(object, item.at('key'), reference);
      return key ? [[`/${item.at('path').text}`, key]] : [];
    });
  }

  #keyOf(object: Manifest, { text: key = '', place }: Field, reference: Field): MountedKey | undefined {
    const value = keysOf(object).get(key);
    if (!value && reference.at('optional').text !== 'true')
      this.faults.push(`${describe(object)} has no key ${key}, which the pod needs (${place}). Add it.`);
    return value && { ...value, object, key };
  }

  #objectOf(kind: 'ConfigMap' | 'Secret', reference: Field): Manifest | undefined {
    const { namespace } = this.workload.manifest;
    const name = reference.at('name').text ?? reference.at('secretName').text;
    const object = this.manifests.find(kind, namespace, name);
    if (object) return object;
    if (kind === 'Secret') this.unknownSecrets.add(`Secret ${namespace}/${name}`);
    // Kubernetes puts this one into every namespace.
    else if (reference.at('optional').text !== 'true' && name !== 'kube-root-ca.crt')
      this.faults.push(
        `There is no ConfigMap ${namespace}/${name}, which the pod needs (${reference.place}). Add it to the input.`,
      );
    return undefined;
  }
}

export function isAtOrBelow(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

function placeIn(object: Manifest, line: number): string {
  return `${describe(object)} in ${object.root.fileName}, line ${line}`;
}
