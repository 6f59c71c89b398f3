/** A length of time with its unit: `300ms`, `10s`, `1m`, `1h`, `1d`. */
export type Duration = string;
/** A count for a period: `100/s`, `5/h`, `20/10s`. */
export type Rate = string;
/** A percentage with its sign: `30%`. */
export type Share = string;

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
type Unit = keyof typeof UNIT_MS;

const UNIT_WORDS: [Unit, RegExp][] = [
  ['ms', /^(ms|msecs?|millis|milliseconds?)$/i],
  ['s', /^(s|secs?|seconds?)$/i],
  // A capital M alone is left out: it could as well mean a month.
  ['m', /^m$/],
  ['m', /^(mins?|minutes?)$/i],
  ['h', /^(h|hrs?|hours?)$/i],
  ['d', /^(d|days?)$/i],
];

const NUMBER = String.raw`(\d{1,15}(?:\.\d{1,6})?|\.\d{1,6})`;
const DURATION = new RegExp(String.raw`^${NUMBER} ?([a-z]+)$`, 'i');
const RATE = new RegExp(String.raw`^${NUMBER} ?/ ?${NUMBER}? ?([a-z]+)$`, 'i');
const SHARE = new RegExp(String.raw`^${NUMBER} ?%$`);

/** Far longer than any amount. Folding can make a text 18 times its length. */
const LONGEST_SPELLING = 200;

/** Folds full-width signs and runs of spaces, as a Chinese keyboard or a paste leaves them. */
const tidy = (text: string): string =>
  text.length > LONGEST_SPELLING ? '' : text.normalize('NFKC').trim().replace(/\s+/g, ' ');

const unitOf = (word = ''): Unit | undefined => UNIT_WORDS.find(([, pattern]) => pattern.test(word))?.[0];

/** The clean spelling of a duration as typed (`10 Sec` gives `10s`), or undefined if it is not one. */
export function spellDuration(text: string): Duration | undefined {
  const [, amount, word] = DURATION.exec(tidy(text)) ?? [];
  const unit = unitOf(word);
  return unit && `${Number(amount)}${unit}`;
}

/** The clean spelling of a rate as typed (`100 / Sec` gives `100/s`), or undefined if it is not one. */
export function spellRate(text: string): Rate | undefined {
  const [, count, periods, word] = RATE.exec(tidy(text)) ?? [];
  const unit = unitOf(word);
  return unit && `${Number(count)}/${periods === undefined ? '' : Number(periods)}${unit}`;
}

/** The clean spelling of a share as typed (`30 %` gives `30%`), or undefined if it is not one. */
export function spellShare(text: string): Share | undefined {
  const [, amount] = SHARE.exec(tidy(text)) ?? [];
  return amount && `${Number(amount)}%`;
}

/** Milliseconds in a cleanly spelt duration. A bare unit, as in the period of `100/s`, counts as one. */
export function toMs(duration: Duration): number {
  const unitAt = duration.search(/[a-z]/);
  return (unitAt === 0 ? 1 : Number(duration.slice(0, unitAt))) * UNIT_MS[duration.slice(unitAt) as Unit];
}

export function toRate(rate: Rate): { count: number; periodMs: number } {
  const slash = rate.indexOf('/');
  return { count: Number(rate.slice(0, slash)), periodMs: toMs(rate.slice(slash + 1)) };
}

/** A share as a number from 0 to 100. */
export function toPercent(share: Share): number {
  return Number.parseFloat(share);
}

/** Spells milliseconds in the largest unit that holds them whole. */
export function fromMs(ms: number): Duration {
  const [unit, size] = Object.entries(UNIT_MS).find(([, each]) => ms >= each && ms % each === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}
