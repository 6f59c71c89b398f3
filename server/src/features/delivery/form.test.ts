import { applyDelta, CAPABILITIES, compileRule, deltaSchema, type Rule } from '@spillway/contract';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Form } from './form.js';

function sourceAt(revision, keys: Record<string, object>, settings: Record<string, unknown> = {}): any {
  return {
    ...{ env: 'production', service: 'shop', epoch: 1, revision, hash: `date${revision}.whole` },
    keys: Object.entries(keys).map(([key, entry]) => ({ key, stamp: JSON.stringify(entry), percent: 0, ...entry })),
    settings: Object.entries(settings).map(([key, value]) => ({ key, value })),
  };
}

const inOrder = (entries) => entries.toSorted((a, b) => (a.key < b.key ? -1 : 1));
const sorted = ({ keys, settings, ...head }) => ({ ...head, keys: inOrder(keys), settings: inOrder(settings) });

it('brings an instance to the whole snapshot by deltas, whichever revisions it misses', () => {
  const key = fc.constantFrom('a', 'b', 'c', 'constructor');
  const rule = fc.constantFrom<Rule>({}, { timeout: '1s' }, { timeout: '1s', owner: 'x' }, { retry: { attempts: 2 } });
  const entry = fc.record(
    {
      rule,
      percent: fc.constantFrom(0, 100),
      force: fc.constant('open'),
      probes: fc.constant({ perSecond: 1, abovePercent: 0 }),
      canary: fc.record({ value: rule, instances: fc.subarray(['one', 'two']) }),
    },
    { requiredKeys: ['rule'] },
  );
  const step = fc.tuple(fc.dictionary(key, entry), fc.dictionary(key, fc.constantFrom(null, 1, [1])), fc.boolean());
  const declared = fc.subarray([...CAPABILITIES]).map((names) => [...names, 'deltas']);
  fc.assert(
    fc.property(fc.array(step, { maxLength: 12 }), declared, (steps, capabilities) => {
      const form = new Form(capabilities);
      let held = JSON.parse(form.messageFor(sourceAt(0, {})).json);
      for (const [at, [keys, settings, isMissed]] of steps.entries()) {
        const source = sourceAt(at + 1, keys, settings);
        const { json } = form.messageFor(source, held);
        if (isMissed) continue;
        held = applyDelta(held, deltaSchema.parse(JSON.parse(json)));
        expect(sorted(held)).toEqual(sorted(JSON.parse(new Form(capabilities).messageFor(source).json)));
      }
    }),
    { seed: 1 },
  );
});

it('sends the whole to an instance whose snapshot it does not know, or that takes no deltas', () => {
  const [first, second] = [sourceAt(1, {}), sourceAt(2, {})];
  const next = (form, change = {}) => form.messageFor(second, { ...form.editionOf(first).snapshot, ...change }).event;
  expect(next(new Form(['deltas']))).toBe('delta');
  expect(next(new Form(['deltas']), { hash: 'other' })).toBe('snapshot');
  expect([next(new Form([])), next(new Form('released'))]).toEqual(['snapshot', 'snapshot']);
});

it('sends no more for the switch of a large rule than for that of a small one', () => {
  const form = new Form(CAPABILITIES);
  const rule = { fallback: { value: 'x'.repeat(60_000) } };
  const { snapshot } = form.editionOf(sourceAt(1, { k: { rule } }));
  expect(form.messageFor(sourceAt(2, { k: { rule, percent: 100 } }), snapshot).json.length).toBeLessThan(400);
});

it('gives forms that differ their own hashes, so that an upgraded SDK takes the fuller one', () => {
  const source = sourceAt(1, { k: { rule: { timeout: '1s' } } });
  const hashes = [new Form('released'), new Form([]), new Form(CAPABILITIES)].map(
    (form) => form.editionOf(source).snapshot.hash,
  );
  expect(new Set(hashes).size).toBe(3);
});

it('writes a file that release 0.1.0 can read, and from which later ones lose nothing', () => {
  const rule: Rule = { timeout: '1s', ignoreCode: ['limits'] };
  const source = sourceAt(1, { k: { rule, canary: { value: {}, instances: ['one'] } } });
  expect(JSON.parse(new Form('unknown').messageFor(source).json).keys).toEqual([
    {
      ...{ key: 'k', stamp: expect.any(String), percent: 0 },
      ...{ rule: { timeout: '1s' }, guards: compileRule(rule), canary: { value: {}, guards: {}, instances: ['one'] } },
    },
  ]);
});
