import { foldWord } from '../../values/fields.js';
import { Placeholders } from './placeholders.js';
import { isIndex, nameOf, type Setting } from './settings.js';

const LONGEST_EXPRESSION = 500;

const split = (text: string): string[] =>
  text
    .split(',')
    .map((word) => word.trim())
    .filter(Boolean);

/** A document's `spring.*` settings by folded name, each as a list, whether it is written as one or with commas. */
export function springLists(settings: readonly Setting[]): Map<string, string[]> {
  const own = settings.filter(({ path }) => foldWord(path[0] ?? '') === 'spring');
  const placeholders = new Placeholders(own.some(({ text }) => text.includes('${')) ? settings : []);
  const lists = new Map<string, string[]>();
  for (const { path, text } of own) {
    const isItem = isIndex(path.at(-1));
    const name = nameOf(isItem ? path.slice(0, -1) : path);
    const list = (isItem && lists.get(name)) || [];
    for (const word of split(placeholders.resolve(text))) list.push(word);
    lists.set(name, list);
  }
  return lists;
}

/**
 * The active profiles, weakest first: the included ones, then the named ones, each followed by its group.
 * `shared` holds the lists of the documents that count under every profile, weakest first.
 */
export function activeProfiles(
  shared: readonly Map<string, string[]>[],
  { asked, assumed }: { asked?: string; assumed?: string },
): string[] {
  const inForce = new Map(shared.flatMap((lists) => [...lists]));
  const included = shared.toReversed().flatMap((lists) => lists.get('spring.profiles.include') ?? []);
  const named = asked === undefined ? (inForce.get('spring.profiles.active') ?? []) : split(asked);
  const chosen = [...included, ...(named.length > 0 || assumed === undefined ? named : [assumed])];
  const waiting = (chosen.length > 0 ? chosen : (inForce.get('spring.profiles.default') ?? ['default'])).toReversed();
  const active = new Set<string>();
  for (let profile = waiting.pop(); profile !== undefined; profile = waiting.pop()) {
    if (active.has(profile)) continue;
    active.add(profile);
    for (const member of inForce.get(`spring.profiles.group.${foldWord(profile)}`)?.toReversed() ?? [])
      waiting.push(member);
  }
  return [...active];
}

/** Whether an expression such as `prod & !(eu | test)` holds. One that is malformed does not. */
export function matchesProfiles(expression: string, active: ReadonlySet<string>): boolean {
  if (expression.length > LONGEST_EXPRESSION) return false;
  let rest = `(${expression.replace(/[^!&|()]+/g, (name) => name.trim() && String(Number(active.has(name.trim()))))})`;
  for (let before = ''; before !== rest;) {
    before = rest;
    rest = rest
      .replace(/!([01])/g, (_, bit) => (bit === '1' ? '0' : '1'))
      .replace(/\([01](&[01])*\)/g, (all) => (all.includes('0') ? '0' : '1'))
      .replace(/\([01](\|[01])+\)/g, (any) => (any.includes('1') ? '1' : '0'));
  }
  return rest === '1';
}
