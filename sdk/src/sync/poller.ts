import { API, CAPABILITIES_HEADER, type Hello } from '@spillway/contract';
import { backgroundAgent, connectPatienceMs } from './background-agent.js';
import { requestJson } from './http-request.js';

const POLL_MS = 2000;
const ANSWER_MS = 10_000;

export interface PollListener {
  hello(): Hello;
  /** The server answered; with no snapshot if it is the same as the last. */
  answered(snapshot?: unknown): void;
  failed(): void;
}

/** Fetches the snapshot again and again, until stopped or until a fetch fails. It is for a server without `POST /sync`. */
export class Poller {
  private readonly stopping = new AbortController();
  private timer?: NodeJS.Timeout;
  private etag?: string;

  constructor(
    private readonly url: string,
    private readonly token: string,
    private readonly listener: PollListener,
  ) {
    void this.poll();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.stopping.abort();
  }

  private async poll(): Promise<void> {
    const fetched = await this.fetch().catch(() => undefined);
    if (this.stopping.signal.aborted) return;
    if (!fetched) {
      this.listener.failed();
      return;
    }
    this.timer = setTimeout(() => void this.poll(), POLL_MS * (0.5 + Math.random())).unref();
    this.listener.answered(fetched.snapshot);
  }

  private async fetch(): Promise<{ snapshot?: unknown } | undefined> {
    const { standing, capabilities = [] } = this.listener.hello();
    // By this the server tells an instance from a history that it has lost.
    const held = standing.applied;
    const query = held ? `?holding=${encodeURIComponent(`${held.epoch}-${held.revision}-${held.hash}`)}` : '';
    const { status, headers, json } = await requestJson(`${this.url}${API}/snapshot${query}`, this.token, {
      agent: backgroundAgent(this.url, connectPatienceMs(0)),
      headers: { [CAPABILITIES_HEADER]: capabilities.join(), ...(this.etag && { 'if-none-match': this.etag }) },
      signal: this.stopping.signal,
      timeout: ANSWER_MS,
    });
    if (status === 304) return {};
    if (status !== 200 || json === undefined) return undefined;
    this.etag = headers.etag;
    return { snapshot: json };
  }
}
