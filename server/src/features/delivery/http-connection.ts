import { randomInt } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { HTTP_LINK, LINK_EVENTS, replySchema, type ExplainRequest, type LinkEvent } from '@spillway/contract';
import type { Connection } from './connection.js';

/** Keeps what is sent to an instance until its next request collects it. */
export class HttpConnection implements Connection {
  readonly transport = 'http';
  private readonly replies = new EventEmitter();
  private waiting: LinkEvent[] = [];

  constructor(readonly canExplain: boolean) {}

  send(event: string, payload: unknown, id?: number): void {
    this.waiting = [...this.waiting.slice(1 - HTTP_LINK.mostEvents), { event, payload, id }];
  }

  async explain(request: ExplainRequest, patienceMs: number): Promise<unknown> {
    // Random, so that a late reply to another node's question is not taken for the answer.
    const id = randomInt(2 ** 31);
    this.send(LINK_EVENTS.explain, request, id);
    const [value] = (await once(this.replies, String(id), { signal: AbortSignal.timeout(patienceMs) })) as [unknown];
    return value;
  }

  hearReply(payload: unknown): void {
    const reply = replySchema.safeParse(payload).data;
    if (reply) this.replies.emit(String(reply.to), reply.value);
  }

  collect(): LinkEvent[] {
    return this.waiting.splice(0);
  }
}
