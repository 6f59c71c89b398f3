import type * as z from 'zod';
import { quote } from './suggest.js';

/** One thing wrong with an input. */
export interface ValidationIssue {
  path: (string | number)[];
  /** The path as a person writes it: `limits[0].rate`. */
  field: string;
  message: string;
}

export type Checked<Value> = { ok: true; value: Value } | { ok: false; faults: ValidationIssue[] };

/** An answer shows at most this many, so a check may stop here. */
export const MOST_FAULTS = 20;

const TYPE_WORDS: Partial<Record<string, string>> = {
  object: 'a section of named fields',
  array: 'a list',
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
};

const plainWords: z.core.$ZodErrorMap = (issue) => {
  const things = issue.origin === 'array' ? ' entries' : issue.origin === 'string' ? ' characters' : '';
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is required';
      return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}, not ${quote(issue.input)}`;
    case 'too_small':
      return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}${things}`;
    case 'too_big':
      return `must be ${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}${things}`;
    default:
      return undefined;
  }
};

export function faultAt(path: ValidationIssue['path'], message: string): ValidationIssue {
  const field = path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at > 0 ? `.${step}` : step)).join('');
  return { path, field: field.slice(0, 300), message };
}

export function check<Value>(schema: z.ZodType<Value>, input: unknown): Checked<Value> {
  const result = schema.safeParse(input, { error: plainWords });
  if (result.success) return { ok: true, value: result.data };
  const issues = result.error.issues.slice(0, MOST_FAULTS);
  return { ok: false, faults: issues.map((issue) => faultAt(issue.path as ValidationIssue['path'], issue.message)) };
}

export function describeFaults(faults: readonly ValidationIssue[]): string {
  return faults.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join('; ');
}
