import { once } from 'node:events';
import { get as httpGet, type IncomingMessage } from 'node:http';
import { get as httpsGet } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { API, CAPABILITIES_HEADER, type Hello } from '@spillway/contract';
import { backgroundAgent, connectPatienceMs } from './background-agent.js';

const POLL_MS = 2000;
const ANSWER_MS = 10_000;

export interface PollListener {
  hello(): Hello;
  /** The server answered; with no snapshot if it is the same as the last. */
  answered(snapshot?: unknown): void;
  failed(): void;
}

/** Fetches the snapshot over plain HTTP, again and again, until stopped or until a fetch fails. */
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

  /** Not `fetch`, whose requests keep a process alive. */
  private async fetch(): Promise<{ snapshot?: unknown } | undefined> {
    const { standing, capabilities = [] } = this.listener.hello();
    // By this the server tells an instance from a history that it has lost.
    const held = standing.applied;
    const query = held ? `?holding=${encodeURIComponent(`${held.epoch}-${held.revision}-${held.hash}`)}` : '';
    const request = (this.url.startsWith('https:') ? httpsGet : httpGet)(`${this.url}${API}/snapshot${query}`, {
      agent: backgroundAgent(this.url, connectPatienceMs(0)),
      headers: {
        authorization: `Bearer ${this.token}`,
        'accept-encoding': 'gzip',
        [CAPABILITIES_HEADER]: capabilities.join(),
        ...(this.etag && { 'if-none-match': this.etag }),
      },
      signal: this.stopping.signal,
      timeout: ANSWER_MS,
    });
    // An error after the headers also ends the body, which is where it is noticed.
    request.on('timeout', () => request.destroy()).on('error', () => undefined);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    if (response.statusCode !== 200) {
      response.resume();
      return response.statusCode === 304 ? {} : undefined;
    }
    const body = await buffer(response);
    const isPacked = response.headers['content-encoding'] === 'gzip';
    const snapshot: unknown = JSON.parse((isPacked ? await promisify(gunzip)(body) : body).toString());
    this.etag = response.headers.etag;
    return { snapshot };
  }
}
