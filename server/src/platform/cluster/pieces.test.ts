import fc from 'fast-check';
import { expect, it } from 'vitest';
import { joiner, toPieces } from './pieces.js';

it('carries notices of any length whole, in distinct pieces that NOTIFY takes', () => {
  const text = fc.tuple(fc.constantFrom('a', '1+', '=', '积', '😀', '\n', '\u2028'), fc.nat(7000));
  const carriesAll = fc.property(fc.array(text, { minLength: 1, maxLength: 3 }), (texts) => {
    const join = joiner();
    for (const json of texts.map(([unit, count]) => JSON.stringify({ message: unit.repeat(count) }))) {
      const pieces = toPieces(json).map((piece) => Buffer.from(piece));
      expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(8000);
      expect(new Set(pieces.map(String)).size).toBe(pieces.length);
      expect(pieces.flatMap((piece) => join(String(piece)) ?? [])).toEqual([json]);
    }
  });
  fc.assert(carriesAll, { seed: 7070, numRuns: 50 });
});
