import { parse } from 'cookie';
import type { CookieOptions, Request } from 'express';
import { digest } from '../secrets.js';

/** Named after its proof, so that two servers on one host, which share cookies, do not sign each other's people out. */
export const sessionCookieName = (proof: string): string => `spillway-${digest(proof).slice(0, 8)}`;

export const sessionHash = (cookie: string, proof: string): string => digest(`${cookie}.${proof}`);

/** The hash of the session that a caller holds, if it has both halves. */
export function presentedSession(cookies: string | undefined, proof: unknown): string | undefined {
  if (typeof proof !== 'string') return undefined;
  const cookie = parse(cookies ?? '')[sessionCookieName(proof)];
  return cookie === undefined ? undefined : sessionHash(cookie, proof);
}

/** The browser's Origin shows HTTPS even behind a proxy that the server knows nothing about. */
export function cookieOptions(request: Request): CookieOptions {
  const secure = request.secure || request.headers.origin?.startsWith('https:') === true;
  return { httpOnly: true, sameSite: 'strict', secure };
}
