import { HTTP_LINK, MOST_MESSAGE_BYTES } from '@spillway/contract';

/** The server dates a report by its arrival, so an older one would show as a burst of calls. */
const KEPT_MS = 5000;

/** Rises through all the outboxes of a process, since one session may use several in turn. */
let lastId = 0;

export interface Queued {
  event: string;
  json: string;
  bytes: number;
  at: number;
}

/** Events that the server has not yet confirmed. Each has an id, so it is counted once however often it is sent. */
export class Outbox {
  private queued: Queued[] = [];

  get length(): number {
    return this.queued.length;
  }

  get isFull(): boolean {
    return this.queued.reduce((sum, { bytes }) => sum + bytes, 0) > 2 * MOST_MESSAGE_BYTES;
  }

  has(event: string): boolean {
    return this.queued.some((each) => each.event === event);
  }

  add(event: string, payload: unknown, now: number): void {
    const json = JSON.stringify({ id: ++lastId, event, payload });
    this.queued.push({ event, json, bytes: Buffer.byteLength(json), at: now });
  }

  /** The oldest that fit in one request. They stay until they are removed. */
  next(now: number): Queued[] {
    this.queued = this.queued.filter(({ at }) => now - at < KEPT_MS);
    let bytes = 0;
    return this.queued
      .slice(0, HTTP_LINK.mostEvents)
      .filter((each, at) => (bytes += each.bytes) <= MOST_MESSAGE_BYTES || at === 0);
  }

  remove(sent: readonly Queued[]): void {
    this.queued = this.queued.filter((each) => !sent.includes(each));
  }
}
