// Follows an admitted request to its end, and counts only what the server side did.
import { isRefusalReason, REASON_HEADER } from '../../engine/blame.js';
import type { Outcome, Permit } from '../../engine/types.js';
import { startTimer } from '../../guards/time/timers.js';
import { answerFor } from './answers.js';
import { before } from './before.js';
import { hangUpSignal, hasClientLeft, onResponseEnd, wasClosedByServer } from './connection.js';
import type { Exchange } from './exchange.js';
import { LONGEST_ORPHAN_MS, mute } from './mute.js';
import { ResponseHead } from './response-head.js';
import { awaitsBody, StallWatch, type Side } from './stalls.js';

const isServerError = (status: number): boolean => status >= 500;

class Follower {
  private readonly head: ResponseHead;
  private readonly stalls: StallWatch;
  private readonly timer: NodeJS.Timeout | undefined;
  /** When the latest part of the request arrived. Latency and the timeout both run from then. */
  private heardAt = performance.now();
  private latencyMs: number | undefined;
  /** A handler that has piped a stream into its response has no more to do. */
  private isPiped = false;
  /** On Lambda a response finishes before its `writableEnded` is set. */
  private isFinished = false;
  private isOver = false;

  constructor(
    private readonly permit: Permit,
    private readonly exchange: Exchange,
    private readonly isFailure: (status: number) => boolean,
  ) {
    const { request, response } = exchange;
    this.head = new ResponseHead(response, () => (this.latencyMs = performance.now() - this.heardAt));
    this.stalls = new StallWatch(request, response, this.head, (side) => this.stall(side));
    if (permit.timeoutMs !== undefined) this.timer = startTimer(() => this.confirmTimeout(), permit.timeoutMs);
    if (!request.complete) before(request, 'push', () => this.hear());
    before(response, 'destroy', () => this.destroyed());
    response.on('pipe', () => (this.isPiped = true)).on('finish', () => (this.isFinished = true));
    onResponseEnd(response, hangUpSignal(request), () => this.end());
  }

  /** Whatever fails while an idle client is waited for, such as a server's own socket timeout, is the client's doing. */
  settle(outcome: Outcome): void {
    this.stop();
    const counted = outcome === 'failure' && this.stalls.isClientIdle ? 'abandoned' : outcome;
    this.permit.settle(counted, this.latencyMs ?? performance.now() - this.heardAt);
  }

  private stop(): void {
    this.isOver = true;
    clearTimeout(this.timer);
    this.stalls.stop();
  }

  private hear(): void {
    this.heardAt = performance.now();
    if (!this.isOver) this.timer?.refresh();
  }

  /** After a stall of this process timers run first, so what has arrived meanwhile is read before judging. */
  private confirmTimeout(): void {
    const { heardAt } = this;
    const { request, response } = this.exchange;
    setImmediate(() => {
      if (this.isOver || response.headersSent || heardAt !== this.heardAt) return;
      if (awaitsBody(request)) this.timer?.refresh();
      else this.timeOut();
    });
  }

  private timeOut(): void {
    const { permit, exchange } = this;
    this.stop();
    permit.timeOut(performance.now() - this.heardAt);
    const answer = answerFor({ reason: 'timeout', value: permit.valueFor('timeout') });
    // A framework drops the connection if the handler fails later, so no other request may be on it.
    if (exchange.request.httpVersionMajor === 1) answer.headers.connection = 'close';
    exchange.send(answer);
    exchange.mute();
    this.awaitHandler();
  }

  /** The slots always come back. The connection is cut only under a rule that has a timeout. */
  private stall(side: Side): void {
    const cuts = this.permit.timeoutMs !== undefined;
    this.settle(cuts && side === 'server' ? 'timeout' : 'abandoned');
    if (!cuts) return;
    mute(this.exchange.response);
    this.exchange.response.destroy();
  }

  private destroyed(): void {
    if (this.isOver || hasClientLeft(this.exchange.request)) return;
    this.settle(this.exchange.response.writableEnded ? this.outcome() : 'failure');
  }

  private end(): void {
    if (this.isOver) return;
    const { request, response } = this.exchange;
    if (!response.writableEnded && wasClosedByServer(request, response)) this.settle('failure');
    else if (response.headersSent) this.settle(this.outcome());
    else this.awaitHandler();
  }

  private outcome(): Outcome {
    const { statusCode, writableEnded } = this.exchange.response;
    if (isRefusalReason(this.head.get(REASON_HEADER))) return 'abandoned';
    try {
      if (this.isFailure(statusCode)) return 'failure';
    } catch {
      return 'abandoned';
    }
    return writableEnded || this.isFinished ? 'success' : 'abandoned';
  }

  /** Nobody waits for the response, but the handler is still running and so keeps its slots. */
  private awaitHandler(): void {
    this.stop();
    const release = (): void => {
      clearTimeout(giveUp);
      this.settle('abandoned');
    };
    const giveUp = startTimer(release, LONGEST_ORPHAN_MS).unref();
    if (this.isPiped) release();
    else this.exchange.onHandled(release);
  }
}

/**
 * Enforces the permit's timeout and the idle deadline, and settles it when the handler is done. Returns a function
 * that settles it sooner, for a caller that knows the outcome itself.
 */
export function follow(permit: Permit, exchange: Exchange, isFailure = isServerError): (outcome: Outcome) => void {
  const follower = new Follower(permit, exchange, isFailure);
  return (outcome) => follower.settle(outcome);
}
