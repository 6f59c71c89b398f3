// A gateway asks before it forwards a request: nginx's auth_request, Traefik's forwardAuth, Caddy's forward_auth and
// Envoy's ext_authz. None of them says how the request ended.
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { describeWrongWord } from '@spillway/contract';
import type { Refusal, Spillway } from '@spillway/sdk';
import {
  answerFor,
  hangUpSignal,
  problemAnswer,
  rateLimitHeaders,
  sendAnswer,
  type HttpAnswer,
} from '@spillway/sdk/http';
import { LRUCache } from 'lru-cache';
import { BadCall } from '../api/json.js';
import { headerText, type Original, type RequestReader } from '../request-reader.js';

export const GATEWAY_PATH = '/v1/gateway/';

const GATEWAYS = ['nginx', 'nginx-refusal', 'traefik', 'caddy', 'envoy'];

/** No web page can set a header whose name starts with `Sec-`. */
const KEY_HEADER = 'sec-spillway-key';
const NO_BODY = { 'content-length': '0' };
/** By size, since a cache with a `max` wipes that many places whenever it falls empty. */
const MOST_KEPT = { maxSize: 10_000, sizeCalculation: () => 1 };
const BY_ROUTE = '*';
const REFUSAL_HEADER = 'spillway-refusal';

/**
 * A gateway forwards the request after any 2xx. Envoy treats every 5xx as a failure of the check, and Traefik every 5xx
 * but 503.
 */
function refusalAnswer(gateway: string, refusal: Refusal): HttpAnswer {
  const answer = answerFor(refusal);
  const isEnvoy = gateway === 'envoy';
  if (answer.status >= 400 && answer.status < 500) return answer;
  if (answer.status >= 500 && !isEnvoy) return gateway === 'traefik' ? { ...answer, status: 503 } : answer;
  return { ...answer, status: isEnvoy || refusal.reason === 'limited' ? 429 : 503 };
}

/** Envoy repeats the client's method, and puts its path after ours. The others describe both in headers. */
function originalOf(gateway: string, rest: string, request: IncomingMessage): Original {
  if (gateway === 'envoy') return { method: request.method ?? '', target: rest, viaGateway: true };
  const method = headerText(request, 'x-forwarded-method');
  const target = headerText(request, 'x-forwarded-uri');
  if (method === undefined || target === undefined)
    throw new BadCall(400, 'Send X-Forwarded-Method and X-Forwarded-Uri');
  return { method, target, viaGateway: true };
}

export class GatewayChecks {
  /** nginx drops the body of a check and knows only 403 for a refusal, so it comes back for the real answer. */
  private readonly keptForNginx = new LRUCache<string, Refusal>(MOST_KEPT);

  constructor(
    private readonly spillway: Spillway,
    private readonly reader: RequestReader,
  ) {}

  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, gateway = '', rest = ''] = /^([^/?]*)(.*)$/s.exec(request.url?.slice(GATEWAY_PATH.length) ?? '') ?? [];
    if (!GATEWAYS.includes(gateway)) throw new BadCall(404, `The gateway ${describeWrongWord(gateway, GATEWAYS)}`);
    if (gateway === 'nginx-refusal') {
      sendAnswer(response, this.collect(request));
      return;
    }
    const named = headerText(request, KEY_HEADER);
    if (!named)
      throw new BadCall(400, `Have the gateway set Sec-Spillway-Key to a key, or to ${BY_ROUTE} to go by route`);
    const original = { ...originalOf(gateway, rest, request), key: named === BY_ROUTE ? undefined : named };
    const { key, attributes } = this.reader.read(request, original);
    const pass = await this.spillway.check(key, { attributes, signal: hangUpSignal(request) });
    if (pass.allowed) return void response.writeHead(200, Object.assign(rateLimitHeaders(pass.limit), NO_BODY)).end();
    sendAnswer(response, gateway === 'nginx' ? this.keep(pass) : refusalAnswer(gateway, pass));
  }

  private keep(refusal: Refusal): HttpAnswer {
    const id = randomUUID();
    this.keptForNginx.set(id, refusal);
    return { status: 403, headers: { [REFUSAL_HEADER]: id }, body: '' };
  }

  private collect(request: IncomingMessage): HttpAnswer {
    const id = headerText(request, REFUSAL_HEADER);
    // nginx's own 403s, as from a `deny`, arrive here too.
    if (!id) return problemAnswer(403, 'This is not allowed.');
    const refusal = this.keptForNginx.get(id);
    this.keptForNginx.delete(id);
    return answerFor(refusal ?? { reason: 'limited' });
  }
}
