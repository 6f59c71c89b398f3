// A browser in which a person has signed in gets an allowance of tries of its own. So a stranger who shares its
// address, as everyone does behind one proxy or office router, cannot use it up. The cookie itself signs nobody in.
import { createHmac } from 'node:crypto';
import { accessApi } from '@spillway/contract';
import { parse } from 'cookie';
import type { Request, Response } from 'express';
import type { PersonRow } from '../rows.js';
import { digest, newSecret } from '../secrets.js';
import { cookieOptions } from './session-cookie.js';

const COOKIE = 'spillway-browser';
const REMEMBERED_MS = 365 * 86_400_000;

/** The password's salted hash is the key, so a new password forgets every browser. */
const sign = (id: string, passwordHash: string): string =>
  createHmac('sha256', passwordHash).update(id).digest('base64url');

export function rememberBrowser(response: Response, { passwordHash }: PersonRow): void {
  if (passwordHash === null) return;
  const id = newSecret();
  const options = { ...cookieOptions(response.req), path: accessApi.signIn.path, maxAge: REMEMBERED_MS };
  response.cookie(COOKIE, `${id}.${sign(id, passwordHash)}`, options);
}

/** The browser's id, if this person has signed in with it. */
export function knownBrowser(request: Request, person: PersonRow | null): string | undefined {
  const [id = '', signature = ''] = parse(request.headers.cookie ?? '')[COOKIE]?.split('.') ?? [];
  return person?.passwordHash && digest(signature) === digest(sign(id, person.passwordHash)) ? id : undefined;
}
