import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { compileProfile, printProfile, PROFILES } from '../../test/written-cases.js';
import { CAPABILITIES } from './capabilities.js';

const profiles = PROFILES.map(compileProfile);
const needsOf = ({ cases }) => cases.flatMap(({ needs }) => needs);

// After a change to a case or to the compiled rule: npx vitest run contract/src/wire/cases --update
it.each(profiles.map((each) => [each.profile, each]))('publishes the current cases of %s', async (_name, compiled) => {
  await expect(printProfile(compiled)).toMatchFileSnapshot(`../../cases/${compiled.profile}.json`);
});

it('publishes no other', () => {
  const files = readdirSync(new URL('../../cases', import.meta.url)).filter((file) => file.endsWith('.json'));
  expect(files.filter((file) => !PROFILES.includes(file.replace(/\.json$/, '')))).toEqual([]);
});

it('needs no capability for the core', () => {
  expect(needsOf(compileProfile('core'))).toEqual([]);
});

it('has a case for every capability', () => {
  expect(profiles.flatMap(needsOf)).toEqual(expect.arrayContaining([...CAPABILITIES]));
});
