import type { Place } from '../../files/file-error.js';
import { type Document, fieldOf, isBlank, type Section, type Tree } from '../../files/tree.js';
import { matchWord } from '../../values/fields.js';
import type { Draft } from '../draft.js';
import { type Layer, Properties } from '../properties.js';

export const SYSTEM_FIELDS = ['highestSystemLoad', 'highestCpuUsage', 'qps', 'avgRt', 'maxThread'];

export type Kind = 'parameter' | 'degrade' | 'gateway' | 'flow';

/** One rule of a Sentinel file. */
export interface Entry {
  place: Place;
  layer: Layer;
  fields: Properties;
  /** The sections under a field such as `clusterConfig` or `paramFlowItemList`. */
  partsOf: (name: string) => Properties[];
}

export interface Found {
  file: string;
  tree: Section;
}

const has = (tree: Tree, name: string): boolean => fieldOf(tree, name)?.tree.kind === 'scalar';
const count = (tree: Tree, names: string[]): number => names.filter((name) => has(tree, name)).length;

/** Files carry no type tag, and other YAML has fields named `resource` too. */
function isRule(tree: Tree): boolean {
  if (has(tree, 'resource')) return count(tree, ['count', 'grade', 'limitApp', 'paramIdx', 'timeWindow']) > 0;
  if (count(tree, ['highestSystemLoad', 'highestCpuUsage', 'avgRt', 'maxThread']) > 0) return true;
  return fieldOf(tree, 'predicateItems') !== undefined || count(tree, ['count', 'grade']) === 2;
}

/** Finds rules at any depth: in a bare list, under a dashboard export's `rule`, or inside an API's answer. */
export function findRules({ file, tree }: Document, isListedAtTop = false, depth = 0): Found[] {
  if (tree.kind === 'scalar') return [];
  if (tree.kind === 'section') {
    const nested = fieldOf(tree, 'rule')?.tree;
    if (nested?.kind === 'section' && isRule(nested)) return [{ file, tree: nested }];
    if (isRule(tree) || (isListedAtTop && has(tree, 'qps'))) return [{ file, tree }];
    return tree.fields.flatMap((field) => findRules({ file, tree: field.tree }, false, depth + 1));
  }
  const found = tree.items.map((item) => findRules({ file, tree: item }, depth === 0, depth + 1));
  if (found.every((rules) => rules.length === 0)) return [];
  // Anything in a list of rules was meant as a rule, so it is reported if it cannot be used.
  return tree.items.flatMap((item, at) =>
    found[at]?.length === 0 && item.kind === 'section' ? [{ file, tree: item }] : (found[at] ?? []),
  );
}

function layerOf(draft: Draft, file: string, section: Section): Layer {
  const layer: Layer = new Map();
  for (const { name, line, tree } of section.fields) {
    if (!isBlank(tree)) draft.put(layer, { file, line, name, text: tree.kind === 'scalar' ? tree.text.trim() : '…' });
  }
  return layer;
}

/** `default`, `other`, or the name of one caller. */
export function callerOf({ fields }: Entry): string {
  const typed = fields.find('limitApp')?.text ?? 'default';
  return matchWord(typed.normalize('NFKC'), ['default', 'other']) ?? typed;
}

export function entryOf(draft: Draft, { file, tree }: Found): Entry {
  const layer = layerOf(draft, file, tree);
  const partsOf = (name: string): Properties[] => {
    const part = fieldOf(tree, name)?.tree;
    const sections = (part?.kind === 'list' ? part.items : [part]).filter((each) => each?.kind === 'section');
    return sections.map((section) => new Properties([layerOf(draft, file, section)]));
  };
  return { place: { file, line: tree.line }, layer, fields: new Properties([layer]), partsOf };
}
