import { type Activation, EXTENSIONS, splitFileName } from 'nest-cloud-kubernetes/environment/internal';

export type AppIdentity = Activation & { readonly applicationName: string | undefined };

export interface FileKey {
  readonly key: string;
  readonly stem: string;
  readonly extension: string;
}

export interface FileKeys {
  /** From lowest to highest. */
  readonly read: readonly FileKey[];
  /** `otherProfile` is `application-dev.yaml` in prod; `otherApp` stands beside the app's own; `rival` beside another. */
  readonly unread: readonly (FileKey & { readonly why: 'otherProfile' | 'otherApp' | 'rival' })[];
}

// `app.env: production` and `logging.json: true` are plain keys, and a JSON list is data.
const SETTINGS_TEXT = /^\uFEFF?\s*(?:\{|[^[\s][^]*\n\s*\S|(?:export\s+)?[\w.[\]-]+\s*(?:=|:\s))/;

/** Decides which keys of an object are files of settings. */
export function fileKeysOf(
  data: ReadonlyMap<string, string | Buffer>,
  app: AppIdentity,
  baseName: string | undefined,
): FileKeys {
  const stems = [...new Set(['application', app.applicationName ?? baseName ?? 'application'])];
  const ownStems = stems.flatMap((stem) => [stem, ...app.profiles.map((profile) => `${stem}-${profile}`)]);
  // A volume below another gives the key `extra.application.yaml`.
  const rankOf = ({ stem }: FileKey): number => ownStems.findIndex((own) => `.${stem}`.endsWith(`.${own}`));
  const files = [...data].flatMap(([key, content]) => {
    const name = splitFileName(key);
    if (!name) return [];
    const isSurely = name.extension === 'env' ? key === '.env' : data.size === 1 || ownStems.includes(name.stem);
    return isSurely || SETTINGS_TEXT.test(content.toString()) ? [{ key, ...name }] : [];
  });
  if (data.size === 1) return { read: files, unread: [] };

  const sort = (family: FileKey[]): FileKeys => {
    const own = family
      .filter((file) => rankOf(file) >= 0)
      .sort((a, b) => rankOf(a) - rankOf(b) || EXTENSIONS.indexOf(a.extension) - EXTENSIONS.indexOf(b.extension));
    const rest = family.filter((file) => !own.includes(file));
    const variants = rest.filter(({ stem }) => stems.some((base) => stem.startsWith(`${base}-`)));
    const foreign = rest.filter((file) => !variants.includes(file));
    const isRead = own.length === 0 && foreign.length === 1;
    const why = own.length > 0 ? 'otherApp' : 'rival';
    return {
      read: isRead ? foreign : own,
      unread: [
        ...variants.map((file) => ({ ...file, why: 'otherProfile' }) as const),
        ...(isRead ? [] : foreign).map((file) => ({ ...file, why }) as const),
      ],
    };
  };
  const structured = sort(files.filter(({ extension }) => extension !== 'env'));
  const env = sort(files.filter(({ extension }) => extension === 'env'));
  return { read: [...structured.read, ...env.read], unread: [...structured.unread, ...env.unread] };
}

/** Whether the key is a file only because it is the only one, so that an app may also want it whole. */
export function isForeign({ stem }: FileKey, app: AppIdentity, baseName: string | undefined): boolean {
  return !['application', app.applicationName ?? baseName].some(
    (own) => `.${stem}`.endsWith(`.${own}`) || stem.startsWith(`${own}-`),
  );
}
