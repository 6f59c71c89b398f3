import { LINK_EVENTS } from '@spillway/contract';
import { connectPatienceMs } from './background-agent.js';
import { needsPerson, reconnectDelayMs } from './backoff.js';
import { Poller } from './poller.js';
import { Session, type Ending, type SessionListener } from './session.js';

/** A link that ends sooner counts as a failed try, so that a server that keeps hanging up is not hammered. */
const STABLE_MS = 5000;

export type LinkState =
  | { kind: 'up' | 'polling'; url: string }
  | { kind: 'down'; url: string; reason: string; needsPerson: boolean; triedAll: boolean };

export interface LinkListener extends Pick<SessionListener, 'hello' | 'message'> {
  changed(state: LinkState): void;
}

/** Keeps a session with one of the servers for as long as it lives, and polls where WebSockets cannot go. */
export class Link {
  private session?: Session;
  private poller?: Poller;
  private retryTimer?: NodeJS.Timeout;
  private turn: number;
  private failures = 0;
  private openedAt?: number;

  constructor(
    private readonly urls: readonly string[],
    private readonly token: string,
    private readonly listener: LinkListener,
  ) {
    // Starting anywhere in the list spreads a fleet over the nodes.
    this.turn = Math.floor(Math.random() * urls.length);
    this.connect();
  }

  /** Drops the message, and gives false, if the link is down or congested. */
  send(event: string, payloads: readonly unknown[]): boolean {
    if (!this.session?.canSend) return false;
    for (const payload of payloads) this.session.send(event, payload);
    return true;
  }

  async close(): Promise<void> {
    clearTimeout(this.retryTimer);
    this.stopPolling();
    await this.session?.close();
  }

  private connect(): void {
    const url = this.urls[this.turn++ % this.urls.length] ?? '';
    this.openedAt = undefined;
    this.session = new Session(url, connectPatienceMs(this.rounds), {
      ...this.listener,
      opened: () => {
        this.openedAt = performance.now();
        this.stopPolling();
        this.listener.changed({ kind: 'up', url });
      },
      ended: (ending) => this.retry(url, ending),
    });
  }

  private get rounds(): number {
    return Math.floor(this.failures / this.urls.length);
  }

  private retry(url: string, { reason, refusal, upgradeFailed }: Ending): void {
    this.session = undefined;
    const wasStable = this.openedAt !== undefined && performance.now() - this.openedAt >= STABLE_MS;
    const rounds = wasStable ? 0 : this.rounds;
    this.failures = wasStable ? 0 : this.failures + 1;
    const triedAll = this.rounds > 0;
    const hasUntriedNode = !triedAll && this.openedAt === undefined && !refusal;
    const delayMs = hasUntriedNode ? 0 : reconnectDelayMs(rounds, refusal, Math.random());
    this.retryTimer = setTimeout(() => this.connect(), delayMs).unref();

    if (this.poller) return;
    const down: LinkState = { kind: 'down', url, reason, needsPerson: needsPerson(refusal), triedAll };
    if (upgradeFailed) this.poll(url, down);
    else this.listener.changed(down);
  }

  private poll(url: string, down: LinkState): void {
    let announced = false;
    this.poller = new Poller(url, this.token, {
      hello: () => this.listener.hello(),
      answered: (snapshot) => {
        if (!announced) this.listener.changed({ kind: 'polling', url });
        announced = true;
        if (snapshot !== undefined) this.listener.message(LINK_EVENTS.snapshot, snapshot);
      },
      failed: () => {
        this.poller = undefined;
        this.listener.changed(down);
      },
    });
  }

  private stopPolling(): void {
    this.poller?.stop();
    this.poller = undefined;
  }
}
