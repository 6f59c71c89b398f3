import { check, describeFaults, faultAt, isRecord, jsonValue, keyName, ruleSchema, section } from '@spillway/contract';
import type { Checked, ValidationIssue, Json, Rule } from '@spillway/contract';
import * as z from 'zod';

export interface CheckedDefaults {
  rules: ReadonlyMap<string, Rule>;
  settings: ReadonlyMap<string, Json>;
}

const named = z.custom<Record<string, unknown>>(isRecord, 'must be an object, with a key for each').nullish();

/** `service` is allowed so that a parsed rule file can be passed as it is. */
const defaultsSchema = section({ service: z.string().optional(), rules: named, settings: named });

function valueOf<Value>(checked: Checked<Value>, path: ValidationIssue['path']): Value {
  if (checked.ok) return checked.value;
  const faults = checked.faults.map((fault) => faultAt(['defaults', ...path, ...fault.path], fault.message));
  throw new TypeError(`Spillway's options are wrong: ${describeFaults(faults)}`);
}

/** Entry by entry, since `z.record` drops a key named `__proto__`. */
function checkEach<Value>(
  field: string,
  entries: object | null | undefined,
  schema: z.ZodType<Value>,
): Map<string, Value> {
  return new Map(
    Object.entries(entries ?? {}).map(([key, value]) => [
      valueOf(check(keyName, key), [field, key]),
      valueOf(check(schema, value), [field, key]),
    ]),
  );
}

/** Throws a TypeError that names the wrong field. */
export function checkDefaults(defaults: unknown): CheckedDefaults {
  const { rules, settings } = valueOf(check(defaultsSchema, defaults ?? {}), []);
  return { rules: checkEach('rules', rules, ruleSchema), settings: checkEach('settings', settings, jsonValue) };
}
