// One language's example service, driven only as an operator and a caller could: through the server and over HTTP.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { DEFAULT_ENV, instancesApi, metricsApi, switchesApi, type Rule } from '@spillway/contract';
import { expect, onTestFinished } from 'vitest';
import { freePort, ROOT, scratchFolder, start, until, type Started } from '../support/processes.js';
import type { TestServer } from '../support/server.js';

export const KEY = 'points';
export const CALLERS = 32;
/** The first start may build the SDK and the service. */
export const START_MS = 600_000;

type Query = { userId?: string; fail?: 1; delayMs?: number };

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** How many there are of each answer. */
export function tally(answers: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const answer of answers) counts[answer] = (counts[answer] ?? 0) + 1;
  return counts;
}

export class ExampleService {
  readonly ids: { env: string; service: string; key: string };
  process!: Started;
  private port = 0;
  private token?: string;
  private readonly cacheDir = scratchFolder();

  constructor(
    private readonly language: string,
    private readonly server: TestServer,
  ) {
    this.ids = { env: DEFAULT_ENV, service: `${language}-${randomUUID().slice(0, 8)}`, key: KEY };
  }

  /** Starts it, with the same token and cache if it has run before. It is killed when the test ends. */
  async start(): Promise<void> {
    this.token ??= await this.server.sdkToken(this.ids.service);
    this.port = await freePort();
    const env = {
      PORT: String(this.port),
      SPILLWAY_URL: this.server.url,
      SPILLWAY_TOKEN: this.token,
      SPILLWAY_INSTANCE: 'example',
      SPILLWAY_CACHE_DIR: this.cacheDir,
    };
    const started = (this.process = start(join(ROOT, 'examples', this.language, 'run'), [], { env }));
    onTestFinished(async () => void (await started.stop('SIGKILL')));
    const isUp = () => {
      if (started.child.exitCode !== null) throw new Error(`The example service ended:\n${started.output()}`);
      return isListening(this.port);
    };
    await until('the example service to listen', isUp, START_MS);
  }

  async ask(query: Query = {}): Promise<string> {
    const search = new URLSearchParams({ userId: 'alice', ...query } as Record<string, string>);
    const response = await fetch(`http://127.0.0.1:${this.port}/points?${search}`);
    const text = await response.text();
    return response.status === 200 ? text : `HTTP ${response.status} ${text}`;
  }

  /** The answers to so many calls, in the order of their queries. Many are made at once. */
  async load(calls: number, queryOf: (index: number) => Query = () => ({})): Promise<string[]> {
    const answers: string[] = [];
    let next = 0;
    const caller = async () => {
      for (let index = next++; index < calls; index = next++) answers[index] = await this.ask(queryOf(index));
    };
    await Promise.all(Array.from({ length: CALLERS }, caller));
    return answers;
  }

  /** The answers to the calls that were made, with no pause, for as long as `work` took. */
  async loadDuring(work: () => Promise<unknown>): Promise<string[]> {
    const answers: string[] = [];
    let isWorking = true;
    const caller = async () => {
      while (isWorking) answers.push(await this.ask());
    };
    await Promise.all([work().finally(() => (isWorking = false)), ...Array.from({ length: CALLERS }, caller)]);
    return answers;
  }

  /** Makes calls at once that never end if they are admitted. The list fills with the answers to the others. */
  hang(calls: number): string[] {
    const answers: string[] = [];
    for (let count = 0; count < calls; count++) {
      this.ask({ delayMs: 3_600_000 }).then(
        (answer) => answers.push(answer),
        () => undefined,
      );
    }
    return answers;
  }

  async setRule(rule: Rule): Promise<void> {
    await this.applies(await this.server.putRule(this.ids.service, KEY, rule));
  }

  async degrade(percent: number): Promise<void> {
    await this.applies(await this.server.call(switchesApi.degrade, { ...this.ids, body: { percent, reason: 'test' } }));
  }

  async restore(): Promise<void> {
    await this.applies(await this.server.call(switchesApi.restore, { ...this.ids, body: { reason: 'test' } }));
  }

  async force(force: 'open' | 'closed' | 'auto'): Promise<void> {
    await this.applies(
      await this.server.call(switchesApi.forceBreaker, { ...this.ids, body: { force, reason: 'test' } }),
    );
  }

  /** What the server has been told of the key lately. */
  current() {
    return this.server.call(metricsApi.current, this.ids);
  }

  /** The sum of each counter over all reports. */
  async counts(): Promise<Record<string, number>> {
    const { points } = await this.server.call(metricsApi.series, { ...this.ids, query: {} });
    const sums: Record<string, number> = {};
    for (const [name, count] of points.flatMap(({ figures }) => Object.entries(figures?.counts ?? {}))) {
      sums[name] = (sums[name] ?? 0) + count;
    }
    return sums;
  }

  /** Waits for the receipt. From then on, every call must obey the change. */
  private async applies({ revision }: { revision: number }): Promise<void> {
    const receipt = () => this.server.call(instancesApi.delivery, { ...this.ids, query: { revision, waitMs: 1000 } });
    await expect.poll(receipt).toMatchObject({ applied: 1, total: 1, stragglers: [] });
  }
}
