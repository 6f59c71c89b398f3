import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { edit, servicesConcerned } from './document.js';
import { ALL_KINDS, kindNamed } from './kinds.js';
import { HEARD_ALERTS } from './plan-kinds.js';
import { RULE } from './rule-kinds.js';

const place = { service: 'cart', key: 'points' };

it('lists every kind of the model once, under a name of its own', async () => {
  const files = readdirSync(import.meta.dirname).filter((file) => /-kinds?\.ts$/.test(file));
  const modules = await Promise.all(files.map((file) => import(`${import.meta.dirname}/${file}`)));
  const kinds = modules.flatMap((module) => Object.values<any>(module)).filter((each) => 'delivered' in each);
  for (const kind of kinds) expect(kindNamed(kind.name)).toBe(kind);
  expect(ALL_KINDS).toHaveLength(kinds.length);
});

it("gives an edit its kind's role and audit", () => {
  expect(edit(RULE, place, {}, { action: 'a' })).toMatchObject({ role: 'editor', bookkeeping: undefined });
  expect(edit(HEARD_ALERTS, place, null, { action: 'a' })).toMatchObject({ role: 'operator', bookkeeping: true });
});

it('lets one edit differ in role, audit and services, and keeps its kind', () => {
  const blank = edit(RULE, place, {}, { action: 'a', role: 'operator', bookkeeping: true, concerns: ['search'] });
  expect(blank.kind).toBe(RULE);
  expect(blank).toMatchObject({ role: 'operator', bookkeeping: true });
  expect(servicesConcerned(blank, blank.value)).toEqual(['search']);
});
