import { createHash, createHmac } from 'node:crypto';
import { REPORT_BOUNDS, type KeyReport } from '@spillway/contract';

const TRACKED_VALUES = 32;

/** Keyed, since anyone can hash every IP address. Instances that share a secret agree, so their counts add up. */
const mask = (value: string, secret: string): string =>
  `#${createHmac('sha256', secret).update(`by value\n${value}`).digest('hex').slice(0, 10)}`;

/** Through bytes, because a slice of a string keeps the whole of it in memory and may cut a character in two. */
function shorten(value: string, isShown: boolean): string {
  if (value.length <= REPORT_BOUNDS.valueLength) return value;
  if (isShown) return Buffer.from(value.slice(0, REPORT_BOUNDS.valueLength)).toString();
  return createHash('sha256').update(value).digest('hex');
}

/** Misra and Gries's count: in fixed space, it keeps every `by` value that makes up over 1/33 of the refusals. */
export class RefusedValues {
  private readonly tallies = new Map<string, { count: number; isShown: boolean }>();

  add(fullValue: string, isShown: boolean): void {
    const { tallies } = this;
    const value = shorten(fullValue, isShown);
    const known = tallies.get(value);
    if (known !== undefined) known.count++;
    else if (tallies.size < TRACKED_VALUES) tallies.set(value, { count: 1, isShown });
    else for (const [other, tally] of tallies) if (--tally.count === 0) tallies.delete(other);
  }

  /** The most refused, as they may leave the process. */
  report(secret: string): NonNullable<KeyReport['refusedValues']> {
    return [...this.tallies]
      .sort(([, a], [, b]) => b.count - a.count)
      .slice(0, REPORT_BOUNDS.refusedValues)
      .map(([value, { count, isShown }]) => [isShown ? value.toWellFormed() : mask(value, secret), count]);
  }
}
