// Schemas for values as people type them. Each gives the clean spelling, or an error that shows it.
import * as z from 'zod';
import { BOUNDS } from './bounds.js';
import { MOST_FAULTS } from './check.js';
import { isNestedDeeperThan, isRecord, jsonBytes, type Json } from './json.js';
import { quote, suggest } from './suggest.js';
import { spellDuration, spellRate, spellShare, toMs, toPercent, toRate } from './units.js';

const LONGEST_DURATION_MS = 366 * 86_400_000;

/** Letter case and separators never tell two of our words apart. */
export const foldWord = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');

function spelt(spell: (text: string) => string | undefined, advise: (value: unknown) => string): z.ZodType<string> {
  return z.preprocess((value, context) => {
    const clean = typeof value === 'string' ? spell(value) : undefined;
    if (clean === undefined) context.addIssue(value === undefined ? 'is required' : advise(value));
    return clean;
  }, z.string());
}

const bareNumber = (value: unknown): number | undefined =>
  (typeof value === 'number' || typeof value === 'string') && /^\d+(\.\d+)?$/.test(String(value).trim())
    ? Number(value)
    : undefined;

export const duration = spelt(spellDuration, (value) => {
  const bare = bareNumber(value);
  if (bare !== undefined) return `${bare} needs a unit: write ${bare}ms or ${bare}s`;
  return `${quote(value)} is not a duration: write it like 300ms, 10s, 1m (minutes), 1h or 1d`;
})
  .refine((value) => toMs(value) <= LONGEST_DURATION_MS, 'must be 366d or less')
  .meta({ examples: ['300ms', '10s', '1m'] });

export const positiveDuration = duration.refine((value) => toMs(value) >= 1, 'must be 1ms or more');

export const rate = spelt(spellRate, (value) => {
  const bare = bareNumber(value);
  if (bare !== undefined) return `${bare} needs a period: write ${bare}/s, ${bare}/m or ${bare}/h`;
  return `${quote(value)} is not a rate: write it like 100/s, 30/m (a minute), 5/h or 20/10s`;
})
  .refine((value) => {
    const { periodMs } = toRate(value);
    return periodMs >= 1 && periodMs <= LONGEST_DURATION_MS;
  }, 'needs a period from 1ms to 366d')
  .meta({ examples: ['100/s', '5/h', '20/10s'] });

export const share = spelt(spellShare, (value) => {
  const bare = bareNumber(value);
  if (bare === undefined) return `${quote(value)} is not a share: write it like 30%`;
  const asRatio = bare > 0 && bare <= 1 ? `${Number((bare * 100).toFixed(6))}% or ` : '';
  return `${bare} needs a percent sign: write ${asRatio}${bare}%`;
})
  .refine((value) => toPercent(value) <= 100, 'must be 100% or less')
  .meta({ examples: ['30%'] });

export const positiveShare = share.refine((value) => toPercent(value) > 0, 'must be above 0%');

/** The word of `words` that `value` spells in any letter case. */
export function matchWord<Word extends string>(value: unknown, words: readonly Word[]): Word | undefined {
  if (typeof value !== 'string' || value.length > BOUNDS.nameLength) return undefined;
  if (words.includes(value as Word)) return value as Word;
  const folded = foldWord(value);
  return words.find((word) => foldWord(word) === folded);
}

export function describeWrongWord(value: unknown, words: readonly string[]): string {
  const near = typeof value === 'string' ? suggest(value, words) : undefined;
  return `${quote(value)} is not known: ${near ? `did you mean ${near}?` : `write one of ${words.join(', ')}`}`;
}

/** One of a fixed set of words, in any letter case. */
export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.preprocess(
    (value) => matchWord(value, words) ?? value,
    z.enum(words, { error: ({ input }) => (input === undefined ? 'is required' : describeWrongWord(input, words)) }),
  );
}

/** An object whose field names may come in any letter case. An unknown field is an error that offers the right one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const names = Object.keys(shape);
  return z.preprocess((value, context) => {
    if (!isRecord(value)) return value;
    const clean: Record<string, unknown> = {};
    for (const typed of Object.keys(value)) {
      if (context.issues.length >= MOST_FAULTS) break;
      const field = value[typed];
      const name = Object.hasOwn(shape, typed) ? typed : matchWord(typed, names);
      if (name === undefined) {
        context.addIssue({ code: 'custom', path: [typed], message: `the field ${describeWrongWord(typed, names)}` });
      } else if (name in clean) {
        context.addIssue({ code: 'custom', path: [typed], message: `${name} is given twice` });
      } else if (field !== undefined) {
        clean[name] = field;
      }
    }
    return clean;
  }, z.strictObject(shape));
}

export const wholeNumber = (least: number, most = 1_000_000_000): z.ZodNumber => z.number().int().min(least).max(most);

/** Text on one line. Control characters and broken surrogates could forge a log line, or not be stored at all. */
export const line = (longest: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1, 'must not be empty')
    .max(longest, `must be ${longest} characters or fewer`)
    .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must be one line, with no control characters');

/** A URL drops these two path segments, so nothing named so could be reached again. */
const isAddressable = (text: string): boolean => text !== '.' && text !== '..';

export const keyName = line(BOUNDS.keyLength).refine(isAddressable, 'must be more than dots');

/** Names an environment, a service or a plan. It has no `/`, so that `service/key` splits one way. */
export const plainName = line(BOUNDS.nameLength)
  .refine(isAddressable, 'must be more than dots')
  .refine((text) => !text.includes('/'), 'must not contain /');

export const reasonText = line(BOUNDS.reasonLength);

export const percentNumber = z.number().min(0, 'must be from 0 to 100').max(100, 'must be from 0 to 100');

/** A character takes three bytes at most, so most values need not be encoded to tell. */
export const isSmallEnough = (value: unknown): boolean =>
  JSON.stringify(value).length * 3 <= BOUNDS.valueBytes || jsonBytes(value) <= BOUNDS.valueBytes;
export const TOO_LARGE = `must be ${BOUNDS.valueBytes / 1024} kB or less as JSON`;

function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return Array.from(value).every(isJson);
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
  return value === null || (z.core.util.isPlainObject(value) && Object.values(value).every(isJson));
}

/** Any JSON value within the bounds, passed on untouched. */
export const jsonValue = z.unknown().superRefine((value, context) => {
  if (value === undefined) context.addIssue('is required');
  else if (isNestedDeeperThan(value, BOUNDS.nesting)) context.addIssue(`is nested over ${BOUNDS.nesting} levels deep`);
  else if (!isJson(value)) context.addIssue('must be a JSON value');
  else if (!isSmallEnough(value)) context.addIssue(TOO_LARGE);
}) as z.ZodType<Json>;
