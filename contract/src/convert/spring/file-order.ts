// What a file's name means to Spring, and which of two files wins.
import type { SourceFile } from '../../files/source-file.js';

const SHARED = ['bootstrap', 'application'];
/** Weakest first. */
const ENDINGS = ['.yaml', '.yml', '.properties'];

/** `config/orders-prod.yml` has the folder `config/`, the owner `orders` and the profile `prod`. */
export interface ConfigFile {
  name: string;
  folder: string;
  owner: string;
  profile?: string;
  ending: string;
  isFromFolder: boolean;
}

export function partsOfName(name: string): { folder: string; stem: string; ending: string } {
  const folder = name.slice(0, Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
  const ending = ENDINGS.find((each) => name.toLowerCase().endsWith(each)) ?? '';
  return { folder, stem: name.slice(folder.length, name.length - ending.length), ending };
}

export const isShared = ({ owner }: ConfigFile): boolean => SHARED.includes(owner);

/** A hyphen starts a profile only after a name that is known to own files: `order-service.yml` has none. */
export function configFilesOf(sources: readonly SourceFile[], service: string): ConfigFile[] {
  const stems = new Set(sources.map(({ name }) => partsOfName(name).stem));
  return sources.map(({ name, isFromFolder = false }) => {
    const { folder, stem, ending } = partsOfName(name);
    const starts = [...stem.matchAll(/-|$/g)].map(({ index }) => stem.slice(0, index));
    const owner =
      SHARED.find((each) => each === starts[0]?.toLowerCase()) ??
      starts.find((each) => each === service && (isFromFolder || stems.has(each))) ??
      starts.find((each) => stems.has(each)) ??
      stem;
    return { name, folder, owner, profile: stem.slice(owner.length + 1) || undefined, ending, isFromFolder };
  });
}

/** Weakest first. Where Spring has no rule for two files, they stay in the order given. */
export function inSpringOrder(files: readonly ConfigFile[], profiles: readonly string[]): ConfigFile[] {
  const profileAt = new Map(profiles.map((profile, at) => [profile, at]));
  const givenAt = new Map(files.map(({ folder, owner }, at) => [folder + owner, at]));
  const rankOf = (file: ConfigFile): number[] => [
    Number(file.owner !== 'bootstrap'),
    profileAt.get(file.profile ?? '') ?? -1,
    Number(/(^|[/\\])config[/\\]$/.test(file.folder)),
    Number(!isShared(file)),
    givenAt.get(file.folder + file.owner) ?? 0,
    ENDINGS.indexOf(file.ending),
  ];
  return files
    .map((file) => ({ file, rank: rankOf(file) }))
    .sort((a, b) => a.rank.map((each, at) => each - (b.rank[at] ?? 0)).find(Boolean) ?? 0)
    .map(({ file }) => file);
}
