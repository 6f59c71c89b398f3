import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readRuleFiles } from '../rule-file/read.js';
import { measureJson, quoteLongIntegers } from './json-text.js';

const partsOf = (value) => (typeof value === 'object' && value !== null ? Object.values(value) : undefined);
const namesOf = (value) => (Array.isArray(value) ? 0 : (partsOf(value)?.length ?? 0));
const valuesIn = (value) => (partsOf(value) ?? []).reduce((sum, part) => sum + valuesIn(part), 1 + namesOf(value));
const nestingOf = (value) => (partsOf(value) ? 1 + Math.max(0, ...partsOf(value).map(nestingOf)) : 0);
const namesIn = (value) => [...(namesOf(value) ? Object.keys(value) : []), ...(partsOf(value) ?? []).flatMap(namesIn)];
const widestIn = (value) => Math.max(namesOf(value), ...(partsOf(value) ?? []).map(widestIn));

it('measures any JSON as a walk of the parsed value does, and finds nothing rounded in what JavaScript wrote', () => {
  const property = fc.property(fc.jsonValue(), fc.nat(2), (value, indent) => {
    expect(measureJson(JSON.stringify(value, null, indent))).toEqual({
      values: valuesIn(value),
      names: new Set(namesIn(value)).size,
      nesting: nestingOf(value),
      fields: widestIn(value),
      rounded: [],
    });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('stops at the most values', () => {
  expect(measureJson(`[${'1,'.repeat(1000)}1]`, 10).values).toBe(11);
});

const settingIn = (written: string) =>
  readRuleFiles([{ name: 'a.yaml', text: `service: a\nsettings:\n  id: ${written}` }])[0].settings[0].value;

const IN_JSON = ['1234567890123456789', '-9007199254740993', '1234567890123456789.0', '1.234567890123456789E18'];

it.each(IN_JSON)('finds that JSON would round %s', (written) => {
  expect(measureJson(`{"id":[${written}]}`).rounded).toEqual([{ at: 7, written }]);
});

it.each([...IN_JSON, '+1234567890123456789', '0x112210F47DE98115'])('refuses %s in a rule file', (written) => {
  expect(() => settingIn(written)).toThrow(`a.yaml:3: ${written} has too many digits for a number: put it in quotes`);
});

it.each(['9007199254740991', '9007199254740992', '0.10000000000000001', '6.02214076e23', '1e18'])(
  'keeps %s',
  (written) => {
    expect(measureJson(written).rounded).toEqual([]);
    expect(settingIn(written)).toBe(Number(written));
  },
);

it('quotes long integers, and leaves text alone', () => {
  const text = String.raw`{"a":1234567890123456789,"b":"\" 1234567890123456789 \\","c":[7,-1234567890123456789]}`;
  expect(JSON.parse(quoteLongIntegers(text))).toEqual({
    a: '1234567890123456789',
    b: '" 1234567890123456789 \\',
    c: [7, '-1234567890123456789'],
  });
});
