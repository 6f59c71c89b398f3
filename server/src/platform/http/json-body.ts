import { promisify } from 'node:util';
import {
  BOUNDS,
  describeRounded,
  measureJson,
  ofrepApi,
  plansApi,
  quoteLongIntegers,
  ruleFilesApi,
} from '@spillway/contract';
import type { Endpoint } from '@spillway/contract';
import express, { type Request, type Response } from 'express';
import { Refusal } from './problem.js';

const TAKE_LARGE: Endpoint[] = [ruleFilesApi.diff, ruleFilesApi.apply, plansApi.alertmanager];
/** A caller with a long id must still get its flag, or a kill switch would miss it. */
const TAKE_ATTRIBUTES: Endpoint[] = [ofrepApi.evaluate, ofrepApi.evaluateAll];

const readerOf = (limit: number): ((request: Request, response: Response) => Promise<void>) =>
  promisify<Request, Response>(express.text({ type: 'application/json', limit }));
const readSmall = readerOf(BOUNDS.bodyBytes);
const readLarge = readerOf(BOUNDS.definitionsBytes);

/** A body that was not parsed, so no field of it can be named. */
export class UnreadableBody extends Refusal {
  constructor(why: string) {
    super(400, `The body ${why}`);
  }
}

function parseJson(text: string): unknown {
  const { values, names, nesting, fields, rounded } = measureJson(text, BOUNDS.values);
  const over = (most: number): string => `over the limit of ${most.toLocaleString('en')}`;
  if (nesting > BOUNDS.nesting) throw new UnreadableBody(`is nested ${over(BOUNDS.nesting)} levels`);
  if (values > BOUNDS.values) throw new UnreadableBody(`is ${over(BOUNDS.values)} names and values`);
  if (fields > BOUNDS.fields) throw new UnreadableBody(`has an object ${over(BOUNDS.fields)} fields`);
  if (names > BOUNDS.names) throw new UnreadableBody(`is ${over(BOUNDS.names)} different field names`);
  if (rounded[0]) throw new UnreadableBody(`would be changed by reading it. ${describeRounded(rounded[0].written)}`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UnreadableBody(`is not JSON: ${(error as Error).message}`);
  }
}

/** Runs after the access check, so that a stranger cannot make the server parse much. No body counts as `{}`. */
export async function readJsonBody(endpoint: Endpoint, request: Request, response: Response): Promise<unknown> {
  if (request.is('json') === false) {
    throw new Refusal(415, 'Send the body as JSON, with Content-Type: application/json');
  }
  await (TAKE_LARGE.includes(endpoint) ? readLarge : readSmall)(request, response);
  const text = (request.body as string | undefined) || '{}';
  return parseJson(TAKE_ATTRIBUTES.includes(endpoint) ? quoteLongIntegers(text) : text);
}
