import { lookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { Agent, request } from 'undici';
import { serverTime } from '../../platform/clock/server-time.js';
import { whyRefused } from './address-check.js';
import { answersInBody, outgoing, refusalInBody, type Message, type Target } from './channel-formats.js';

export const SEND_PATIENCE_MS = 10_000;

/** Checks the very addresses that the socket will use, so that a name cannot be re-pointed after a check. */
const checkedLookup: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, (error, addresses) => {
    const refusal = error ? undefined : addresses.map(({ address }) => whyRefused(address)).find(Boolean);
    done(refusal === undefined ? error : new Error(refusal), addresses);
  });
};

const dispatcher = new Agent({
  connect: { lookup: checkedLookup },
  autoSelectFamily: true,
  maxResponseSize: 64 * 1024,
});

async function post(target: Target, message: Message, signal: AbortSignal): Promise<string | undefined> {
  const { url, headers, body } = outgoing(target, message, serverTime());
  const answer = await request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body,
    dispatcher,
    signal,
  });
  const isSuccess = answer.statusCode >= 200 && answer.statusCode < 300;
  if (isSuccess && answersInBody(target.kind)) return refusalInBody(await answer.body.json().catch(() => undefined));
  await answer.body.dump();
  const isRedirect = answer.statusCode >= 300 && answer.statusCode < 400;
  return isSuccess ? undefined : `Answered ${answer.statusCode}${isRedirect ? ', and redirects are not followed' : ''}`;
}

/** Sends one message. Gives why it was not delivered, if it was not. */
export async function send(target: Target, message: Message): Promise<string | undefined> {
  const signal = AbortSignal.timeout(SEND_PATIENCE_MS);
  try {
    return whyRefused(new URL(target.url).hostname) ?? (await post(target, message, signal));
  } catch (error) {
    if (signal.aborted) return `No answer in ${SEND_PATIENCE_MS / 1000} s`;
    const { message: why, code } = error as NodeJS.ErrnoException;
    return why || (code ?? 'Could not connect');
  }
}
