import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Outcome, Permit } from '@spillway/sdk';
import { answerFor, follow, hangUpSignal, onResponseEnd, rateLimitHeaders, sendAnswer } from '@spillway/sdk/http';
import { endToEndHeaders } from './headers.js';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];

/** Streams one admitted request to the upstream and its response back. It is followed as a framework's handler is. */
export class Relay {
  private outgoing: ClientRequest | undefined;
  private settle: ((outcome: Outcome) => void) | undefined;
  private isOver = false;

  constructor(
    private readonly permit: Permit,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly open: () => ClientRequest,
  ) {}

  start(): void {
    const { permit, request, response } = this;
    this.send();
    this.settle = follow(permit, {
      request,
      response,
      send: (answer) => sendAnswer(response, answer),
      mute: () => this.end(),
      // Unlike a handler, the upstream's request is dropped as soon as nobody waits for it.
      onHandled: (callback) => callback(),
    });
    onResponseEnd(response, hangUpSignal(request), () => this.end());
  }

  private send(): void {
    const outgoing = (this.outgoing = this.open());
    outgoing.on('response', (incoming) => {
      try {
        this.answer(incoming);
      } catch {
        // An upstream's odd header must not end the sidecar.
        this.fail();
      }
    });
    outgoing.on('upgrade', (incoming, socket, head) => this.tunnel(incoming, socket, head));
    outgoing.on('error', () => {
      // Once the upstream has answered, a failure shows on its response.
      if (this.isOver || this.response.headersSent) return;
      // An idle connection that the upstream had just closed says nothing of its health.
      if (outgoing.reusedSocket && this.isRepeatable()) this.send();
      else this.fail();
    });
    this.request.pipe(outgoing);
  }

  private isRepeatable(): boolean {
    const { method = '', headers } = this.request;
    return SAFE_METHODS.includes(method) && !headers['transfer-encoding'] && !Number(headers['content-length']);
  }

  private answer(incoming: IncomingMessage): void {
    const { permit, response } = this;
    const { statusCode = 0 } = incoming;
    if (statusCode < 200) {
      this.fail();
      return;
    }
    response.writeHead(statusCode, { ...rateLimitHeaders(permit.limit), ...endToEndHeaders(incoming) });
    // An event stream may send its first bytes much later. `flushHeaders` would recode the headers as UTF-8.
    if (incoming.headers['content-length'] === undefined) response.write('', 'latin1');
    incoming.on('error', () => this.fail());
    incoming.pipe(response);
  }

  /** The guards are for the handshake. The connection that follows holds no slot. */
  private tunnel(incoming: IncomingMessage, upstream: Socket, head: Buffer): void {
    const { socket } = this.request;
    this.settle?.('success');
    socket.setDefaultEncoding('latin1');
    this.response.writeHead(101, incoming.headers).flushHeaders();
    upstream.setTimeout(0).unshift(head);
    upstream.on('error', () => socket.destroy()).on('close', () => socket.destroySoon());
    socket.on('close', () => upstream.destroySoon());
    socket.pipe(upstream).pipe(socket);
  }

  private fail(): void {
    const { permit, response } = this;
    if (this.isOver) return;
    this.settle?.('failure');
    this.end();
    // Cutting the connection is the only way left to say that a body is not whole.
    if (response.headersSent) return void response.destroy();
    sendAnswer(response, answerFor({ reason: 'error', value: permit.valueFor('error') }));
  }

  private end(): void {
    this.isOver = true;
    this.request.unpipe().resume();
    // One that has ended whole has already given its connection back, and this does nothing.
    this.outgoing?.destroy();
  }
}
