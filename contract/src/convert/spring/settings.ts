// Spring's flat view of a file: names may be dotted, nested or mixed.
import type { Place } from '../../files/file-error.js';
import { type Document, isBlank, type Tree } from '../../files/tree.js';
import { foldWord } from '../../values/fields.js';
import type { Draft } from '../draft.js';
import type { Layer } from '../properties.js';

/** One value under its full name. A list's index is a step of the path. */
export interface Setting extends Place {
  path: string[];
  text: string;
}

/** A tool that takes its rules from Spring's settings. The paths that it is given start after its prefix. */
export interface SpringTool {
  prefix: string[];
  /**
   * For a library, which reads only the top level: how its block goes on, so that one indented under another name is
   * found, and `logging.level.resilience4j` is not. With none, the block may stand anywhere.
   */
  goesOn?: RegExp;
  /** What a setting gives a value to, in one spelling. A later document replaces all of it, as it does a list. */
  targetOf: (path: readonly string[]) => string;
  convert: (draft: Draft, settings: readonly Setting[]) => void;
}

/** Each value keeps its whole path, so without a bound one long name over many values would fill the memory. */
const LONGEST_PATH = 500;
const MOST_STEPS = 40;

/** Brackets keep a name with dots in one piece. */
const stepsOf = (name: string): string[] =>
  [...name.slice(0, LONGEST_PATH).matchAll(/\[([^[\]]*)\]|[^.[\]]+/g)].map(([step, inner]) => (inner ?? step).trim());

export const nameOf = (path: readonly string[]): string => foldWord(path.join('.'));

export const isIndex = (step = ''): boolean => /^\d+$/.test(step);

function flatten(file: string, tree: Tree, path: string[], line: number): Setting[] {
  if (tree.kind === 'scalar') return [{ file, line, path, text: isBlank(tree) ? '' : tree.text.trim() }];
  const children =
    tree.kind === 'list'
      ? tree.items.map((item, at) => ({ name: String(at), line: item.line, tree: item }))
      : tree.fields;
  if (children.length === 0 || path.length > MOST_STEPS || path.join('.').length >= LONGEST_PATH)
    return [{ file, line, path, text: '' }];
  return children.flatMap((child) => flatten(file, child.tree, [...path, ...stepsOf(child.name)], child.line));
}

export const settingsOf = ({ file, tree }: Document): Setting[] => flatten(file, tree, [], tree.line);

/** The rest of a path after the tool's prefix; empty if the path is not that tool's. */
export function afterPrefix({ prefix, goesOn }: SpringTool, path: readonly string[]): string[] {
  const at = path.findIndex((_, start) => prefix.every((step, next) => foldWord(path[start + next] ?? '') === step));
  const rest = at < 0 ? [] : path.slice(at + prefix.length);
  return at > 0 && goesOn?.test(nameOf(rest)) === false ? [] : rest;
}

/** The properties of one named instance, command or list entry. */
export interface Group {
  place: Place;
  layer: Layer;
}

export function groupOf(groups: Map<string, Group>, name: string, { file, line }: Place): Group {
  const group = groups.get(name) ?? { place: { file, line }, layer: new Map() as Layer };
  groups.set(name, group);
  return group;
}

/** Files a setting in its group. The items of a list become one text with commas, which Spring reads alike. */
export function addToGroup(draft: Draft, groups: Map<string, Group>, name: string, setting: Setting): void {
  const { path, text, file, line } = setting;
  const { layer } = groupOf(groups, name, setting);
  const isItem = path.length > 1 && isIndex(path.at(-1));
  const field = (isItem ? path.slice(0, -1) : path).join('.');
  const list = isItem && path.at(-1) !== '0' ? layer.get(foldWord(field)) : undefined;
  if (list) list.text += `,${text}`;
  else if (field || text) draft.put(layer, { file, line, name: field || text, text });
}
