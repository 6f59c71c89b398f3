import { createHmac } from 'node:crypto';
import { line, PROOF_HEADER } from '@spillway/contract';
import type { Request } from 'express';
import * as z from 'zod';
import { parse } from './problem.js';

const headerSchema = z.object({ 'idempotency-key': line(200).optional() });

/** Lets a retried request get the first one's answer. */
export interface Idempotency {
  key: string;
  /** A digest, to catch a key that is reused. */
  request: string;
  /**
   * Encrypts the stored answer, which may be a new token. It is derived from the caller's credential, which is not
   * stored.
   */
  seal: Buffer;
}

export function idempotencyOf({ headers, method, originalUrl }: Request, body: unknown): Idempotency | undefined {
  const key = parse(headerSchema, headers)['idempotency-key'];
  if (key === undefined) return undefined;
  const credential = JSON.stringify([headers.authorization, headers[PROOF_HEADER]]);
  const derive = (...parts: unknown[]): Buffer =>
    createHmac('sha256', credential).update(JSON.stringify(parts)).digest();
  return {
    key,
    request: derive('request', method, originalUrl, body).toString('base64url'),
    seal: derive('seal', key),
  };
}
