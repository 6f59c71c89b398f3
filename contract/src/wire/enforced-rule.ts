import { SECTIONS } from '../rule/merge.js';
import type { Rule } from '../rule/types.js';
import { isRecord } from '../values/json.js';
import { cutRule } from './capabilities.js';
import { compileRule } from './compile.js';

/** A rule as it is written, without the parts that `cutRule` leaves out for these capabilities. */
export function enforcedRule(rule: Rule, capabilities: readonly string[]): Rule {
  const cut = (part: Rule): ReturnType<typeof cutRule> => cutRule(compileRule(part), capabilities);
  const { guards, missing } = cut(rule);
  if (missing.length === 0) return rule;
  const withoutMissing = (section: string, guard: unknown): unknown =>
    isRecord(guard)
      ? Object.fromEntries(Object.entries(guard).filter(([field]) => !missing.includes(`${section}.${field}`)))
      : guard;
  const limits = rule.limits?.filter((limit) => cut({ limits: [limit] }).guards.limits !== undefined);
  const fields = Object.entries<unknown>({ ...rule, limits }).flatMap(([name, value]): [string, unknown][] => {
    const section = SECTIONS.find((each) => each === name);
    if (section === undefined) return [[name, value]];
    if (guards[section] === undefined) return [];
    return [
      [name, Array.isArray(value) ? value.map((each) => withoutMissing(name, each)) : withoutMissing(name, value)],
    ];
  });
  return Object.fromEntries(fields);
}
