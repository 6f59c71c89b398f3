// What each kind of destination is sent, and how it reports an error. All pure.
import { createHmac } from 'node:crypto';
import { isRecord, type Alert, type DestinationKind } from '@spillway/contract';

/** WeCom's limit is 2,048 bytes, the lowest of the four. */
const MOST_TEXT_BYTES = 1900;
const LONGEST_LINE = 500;

export interface Target {
  kind: DestinationKind;
  url: string;
  secret: string | null;
}

export interface Message {
  /** The same on every attempt, so that a receiver can drop a repeat. */
  id: string;
  alerts: Alert[];
}

export interface Outgoing {
  url: string;
  headers?: Record<string, string>;
  body: string;
}

const sign = (key: string | Buffer, text: string): string => createHmac('sha256', key).update(text).digest('base64');

/** What needs a person comes first, so that it is never among the lines left out. */
function asText(alerts: readonly Alert[]): string {
  const ranked = alerts.toSorted((a, b) => Number(b.type === 'needs-person') - Number(a.type === 'needs-person'));
  let text = alerts.length === 1 ? 'Spillway' : `Spillway: ${alerts.length} alerts`;
  for (const [shown, { env, message }] of ranked.entries()) {
    const longer = `${text}\n${`[${env}] ${message}`.slice(0, LONGEST_LINE).toWellFormed()}`;
    if (Buffer.byteLength(longer) > MOST_TEXT_BYTES) return `${text}\n…and ${alerts.length - shown} more`;
    text = longer;
  }
  return text;
}

/** Feishu and WeCom read `<at …>`, `<@…>` and `<a …>` in plain text and have no escape, so a space breaks the tag. */
const withoutTags = (text: string): string => text.replace(/<(?=[a-z@/])/gi, '< ');

const FORMATS: Record<DestinationKind, (target: Target, message: Message, now: number) => Outgoing> = {
  // Standard Webhooks.
  webhook({ url, secret }, { id, alerts }, now) {
    const timestamp = String(Math.floor(now / 1000));
    const body = JSON.stringify({ type: 'spillway.alerts', timestamp: alerts[0]?.at, data: { alerts } });
    const key = Buffer.from(secret?.replace(/^whsec_/, '') ?? '', 'base64');
    const signature = `v1,${sign(key, `${id}.${timestamp}.${body}`)}`;
    return { url, body, headers: { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signature } };
  },
  slack({ url }, { alerts }) {
    const text = asText(alerts).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    return { url, body: JSON.stringify({ text, mrkdwn: false, unfurl_links: false }) };
  },
  // DingTalk signs the time in milliseconds with the secret as the key, and takes both in the URL.
  dingtalk({ url, secret }, { alerts }, now) {
    const signed = new URL(url);
    if (secret !== null) {
      signed.searchParams.set('timestamp', String(now));
      signed.searchParams.set('sign', sign(secret, `${now}\n${secret}`));
    }
    return { url: signed.href, body: JSON.stringify({ msgtype: 'text', text: { content: asText(alerts) } }) };
  },
  // Feishu signs an empty message with a key made of the time in seconds and the secret, and takes both in the body.
  feishu({ url, secret }, { alerts }, now) {
    const timestamp = String(Math.floor(now / 1000));
    const signed = secret === null ? {} : { timestamp, sign: sign(`${timestamp}\n${secret}`, '') };
    return {
      url,
      body: JSON.stringify({ ...signed, msg_type: 'text', content: { text: withoutTags(asText(alerts)) } }),
    };
  },
  wecom({ url }, { alerts }) {
    return { url, body: JSON.stringify({ msgtype: 'text', text: { content: withoutTags(asText(alerts)) } }) };
  },
};

export function outgoing(target: Target, message: Message, now: number): Outgoing {
  return FORMATS[target.kind](target, message, now);
}

/** DingTalk, Feishu and WeCom refuse with a 200, and a code in the body. */
export const answersInBody = (kind: DestinationKind): boolean => kind !== 'webhook' && kind !== 'slack';

export function refusalInBody(answer: unknown): string | undefined {
  if (!isRecord(answer)) return 'The answer was not the JSON that a chat bot sends';
  const code = answer.errcode ?? answer.code ?? 0;
  return code === 0
    ? undefined
    : `Refused with ${JSON.stringify([code, answer.errmsg ?? answer.msg])
        .slice(1, -1)
        .slice(0, 200)}`;
}
