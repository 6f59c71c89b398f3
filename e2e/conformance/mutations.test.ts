// Proves the conformance cases: without any one behaviour, the Node SDK fails a case of that behaviour's profile.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { play, PROFILES } from '../../sdk/test/conformance/play.js';
import { ROOT } from '../support/processes.js';
import { mutate, startBuilder } from './mutant.js';
import { MUTATIONS } from './mutations.js';

async function firstFailedCase(sdk, profiles): Promise<string | undefined> {
  for (const each of profiles.flatMap(({ cases }) => cases)) if ((await play(sdk, each)).length > 0) return each.name;
}

/** A mutant that failed this too would be broken, and would prove nothing about one behaviour. */
const PLAIN_CALL = { key: 'call', code: undefined, steps: [{ at: 0, do: 'run', expect: { outcome: 'real' } }] };

it('passes every case when it is built in the same way with no mutation', async () => {
  const file = 'sdk/src/index.ts';
  const builder = await startBuilder(file);
  const sdk = await builder.build(readFileSync(join(ROOT, file), 'utf8')).finally(builder.stop);
  expect(await firstFailedCase(sdk, PROFILES)).toBeUndefined();
});

it('has a mutation for every profile', () => {
  const tested = new Set(Object.values(MUTATIONS).flatMap((mutations) => mutations.map(([profile]) => profile)));
  expect([...tested].sort()).toEqual(PROFILES.map(({ profile }) => profile).sort());
});

describe.each(Object.entries(MUTATIONS))('%s', (file, mutations) => {
  let builder;
  beforeAll(async () => void (builder = await startBuilder(file)));
  afterAll(() => builder.stop());

  it.each(mutations)('fails %s without %s', async (name, _lost, find, replacement) => {
    const sdk = await builder.build(mutate(file, find, replacement));
    expect(await play(sdk, PLAIN_CALL)).toEqual([]);
    const profiles = PROFILES.filter(({ profile }) => profile === name);
    expect(await firstFailedCase(sdk, profiles)).toBeDefined();
  });
});
