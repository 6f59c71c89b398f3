import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { wireJsonSchemas } from './json-schemas.js';

const schemas = Object.entries(wireJsonSchemas());

// After a change to a message: npx vitest run contract/src/wire/json-schemas --update
it.each(schemas)('publishes the current schema of %s', async (name, schema) => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.json`);
});

it('publishes no other', () => {
  const files = readdirSync(new URL('../../schemas', import.meta.url));
  expect(files.filter((file) => !schemas.some(([name]) => file === `${name}.json`))).toEqual([]);
});
