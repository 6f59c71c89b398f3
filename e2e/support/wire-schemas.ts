import { readdirSync, readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

const FOLDER = new URL('../../contract/schemas/', import.meta.url);

const ajv = new Ajv2020({
  strictTuples: false,
  schemas: readdirSync(FOLDER).map((file) => JSON.parse(readFileSync(new URL(file, FOLDER), 'utf8'))),
});

/** Gives `message` back, or throws if it breaks the published schema of that name. */
export function valid(name: string, message: unknown): any {
  if (!ajv.validate(`${name}.json`, message)) throw new Error(`${name}: ${ajv.errorsText()}`);
  return message;
}
