import { isDeepStrictEqual } from 'node:util';
import { ruleSchema, type CodeRules, type KeyInCode, type Rule } from '@spillway/contract';
import type { InstanceRecord } from './member.js';

const MOST_NAMED = 5;

/** Undefined if the report cannot tell. */
function ruleIn({ rules, complete }: CodeRules, key: string): Rule | undefined {
  const entry = rules.find((each) => each.key === key);
  if (entry === undefined) return complete ? {} : undefined;
  return ruleSchema.safeParse(entry.rule).data;
}

/** Groups instances by the rule that their code has for one key, the commonest first. Pure. */
export function keyInCode(
  key: string,
  records: readonly Pick<InstanceRecord, 'id' | 'codeHash'>[],
  reports: ReadonlyMap<string, CodeRules>,
): KeyInCode {
  const groups: { rule: Rule; ids: string[] }[] = [];
  const groupOf = new Map<string | undefined, string[]>();
  for (const [codeHash, report] of reports) {
    const rule = ruleIn(report, key);
    if (rule === undefined) continue;
    const same = groups.find((group) => isDeepStrictEqual(group.rule, rule));
    const ids = same?.ids ?? [];
    if (same === undefined) groups.push({ rule, ids });
    groupOf.set(codeHash, ids);
  }
  for (const { id, codeHash } of records) groupOf.get(codeHash)?.push(id);
  const versions = groups
    .filter(({ ids }) => ids.length > 0)
    .map(({ rule, ids }) => ({ rule, count: ids.length, instances: ids.sort().slice(0, MOST_NAMED) }))
    .sort((a, b) => b.count - a.count || a.instances.join().localeCompare(b.instances.join()));
  return { versions, unknown: records.filter(({ codeHash }) => !groupOf.has(codeHash)).length };
}
