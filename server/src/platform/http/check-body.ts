// From a body's text to its clean value. Pure, so that it can run on any thread.
import { BOUNDS, check, describeRounded, measureJson, plansApi, ruleFilesApi } from '@spillway/contract';
import type { Checked, Endpoint } from '@spillway/contract';
import type * as z from 'zod';

export const TAKE_LARGE: (Endpoint & { body: z.ZodType })[] = [
  ruleFilesApi.diff,
  ruleFilesApi.apply,
  plansApi.alertmanager,
];

/** `unreadable` completes "The body …". */
export type CheckedBody = Checked<unknown> | { unreadable: string };

const over = (most: number): string => `over the limit of ${most.toLocaleString('en')}`;

function whyUnreadable(text: string): string | undefined {
  const { values, names, nesting, fields, rounded } = measureJson(text, BOUNDS.values);
  if (nesting > BOUNDS.nesting) return `is nested ${over(BOUNDS.nesting)} levels`;
  if (values > BOUNDS.values) return `is ${over(BOUNDS.values)} names and values`;
  if (fields > BOUNDS.fields) return `has an object ${over(BOUNDS.fields)} fields`;
  if (names > BOUNDS.names) return `is ${over(BOUNDS.names)} different field names`;
  return rounded[0] && `would be changed by reading it. ${describeRounded(rounded[0].written)}`;
}

export function checkBody(schema: z.ZodType, text: string): CheckedBody {
  const unreadable = whyUnreadable(text);
  if (unreadable !== undefined) return { unreadable };
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return { unreadable: `is not JSON: ${(error as Error).message}` };
  }
  return check(schema, value);
}
