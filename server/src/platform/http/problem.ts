import { check, describeFaults, faultAt, type ValidationIssue, type Problem } from '@spillway/contract';
import type * as z from 'zod';

/** A refusal that the caller should read. Anything else that is thrown becomes a plain 500. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly extras: Pick<Problem, 'errors' | 'currentVersion'> = {},
    readonly retryAfterSeconds?: number,
  ) {
    super(detail);
  }
}

export function invalid(faults: readonly ValidationIssue[]): Refusal {
  return new Refusal(400, describeFaults(faults), { errors: faults.map(({ field, message }) => ({ field, message })) });
}

export const invalidField = (field: string, message: string): Refusal => invalid([faultAt([field], message)]);
export const unauthorized = (detail: string): Refusal => new Refusal(401, detail);
export const forbidden = (detail: string): Refusal => new Refusal(403, detail);
export const notFound = (detail: string): Refusal => new Refusal(404, detail);
export const conflict = (detail: string): Refusal => new Refusal(409, detail);

/** The clean value, or a 400 that names each field that is wrong. */
export function parse<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const checked = check(schema, input);
  if (!checked.ok) throw invalid(checked.faults);
  return checked.value;
}
