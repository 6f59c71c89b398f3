import type * as z from 'zod';
import { check, type Checked, type ValidationIssue } from '../values/check.js';
import { foldWord } from '../values/fields.js';

type Parent = Record<string | number, unknown>;

/** A fault's path has each field's clean name, and the value has it as typed. */
const typedName = (parent: Parent, step: string | number): string | number =>
  Object.keys(parent).find((name) => foldWord(name) === foldWord(String(step))) ?? step;

/** Returns whether it changed the value that the fault is about. */
function retype(root: unknown, { path, message }: ValidationIssue): boolean {
  const [step, ...rest] = path;
  if (step === undefined || typeof root !== 'object' || root === null) return false;
  const parent = root as Parent;
  const name = typedName(parent, step);
  const value = parent[name];
  if (rest.length > 0) return retype(value, { path: rest, field: '', message });
  if (Number.isSafeInteger(value) && message.startsWith('must be text')) parent[name] = String(value);
  else if (
    typeof value === 'string' &&
    /^must be (a number|a whole|\d \()/.test(message) &&
    /^\d+(\.\d+)?$/.test(value)
  ) {
    parent[name] = Number(value);
  }
  return !Object.is(parent[name], value);
}

/** Templates quote numbers and YAML unquotes names, so `burst: "200"` and `owner: 42` get the type that their field has. */
export function checkRetyping<Value>(schema: z.ZodType<Value>, value: unknown): Checked<Value> {
  for (;;) {
    const checked = check(schema, value);
    if (checked.ok || checked.faults.filter((fault) => retype(value, fault)).length === 0) return checked;
  }
}
