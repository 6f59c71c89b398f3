// Takes the place of `sync/session.ts`, so that a conformance case can play the server on a fake clock.
import type { SessionListener } from '../../src/sync/session.js';

/** The server's side of the link. */
export const server = {
  isListening: true,
  session: undefined as Session | undefined,
  received: [] as { event: string; payload: unknown }[],
};

export class Session {
  constructor(
    _url: string,
    _patienceMs: number,
    readonly listener: SessionListener,
  ) {
    queueMicrotask(() => {
      if (!server.isListening) return this.end();
      server.session = this;
      this.send('hello', listener.hello());
      listener.opened();
    });
  }

  get canSend() {
    return server.session === this;
  }

  send(event: string, payload: unknown) {
    server.received.push({ event, payload: JSON.parse(JSON.stringify(payload)) });
  }

  end() {
    server.session = undefined;
    this.listener.ended({ reason: 'transport close', upgradeFailed: false });
  }

  async close() {
    server.session = undefined;
  }
}
