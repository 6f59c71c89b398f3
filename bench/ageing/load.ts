import { setTimeout as sleep } from 'node:timers/promises';
import { LINK_EVENTS, switchesApi } from '@spillway/contract';
import { connectRaw } from '../../e2e/support/raw-instance.js';
import type { TestServer } from '../../e2e/support/server.js';
import { busySecond } from '../automation/traffic.js';
import { KEYS, SERVICES } from './history.js';

const ENV = '/api/v1/envs/production';
export const SWITCH = { env: 'production', service: 'service-1', key: 'key-1' };
const BETWEEN_KILLS_MS = 150;
const LONGEST_KILLING_MS = 40_000;

export interface Fleet {
  /** Resolves when the next snapshot reaches the instance that has the switch. */
  nextSnapshot(): Promise<unknown>;
  stop(): void;
}

/** One instance for each service, which reports all its keys each second. */
export async function startFleet(server: TestServer, tokens: string[]): Promise<Fleet> {
  const sockets = await Promise.all(tokens.map(async (token) => (await connectRaw(server.url, { token })).socket));
  const report = { keys: KEYS.map((key) => busySecond(key)) };
  const timer = setInterval(() => sockets.forEach((socket) => socket.emit(LINK_EVENTS.report, report)), 1000);
  const watched = sockets[SERVICES.indexOf(SWITCH.service)];
  watched?.on('disconnect', (reason) => {
    if (reason !== 'io client disconnect') throw new Error(`The server dropped an instance: ${reason}`);
  });
  return {
    nextSnapshot: () => new Promise((resolve) => watched?.once(LINK_EVENTS.snapshot, resolve)),
    stop: () => {
      clearInterval(timer);
      for (const socket of sockets) socket.close();
    },
  };
}

/** The time from sending each change until it is both answered and at the instance. Kills and restores take turns. */
export async function timeKills(server: TestServer, fleet: Fleet, count: number): Promise<number[]> {
  const times: number[] = [];
  const deadline = performance.now() + LONGEST_KILLING_MS;
  for (let sent = 0; sent < count && performance.now() < deadline; sent++) {
    await sleep(BETWEEN_KILLS_MS);
    const startedAt = performance.now();
    const change = { ...SWITCH, body: { reason: 'bench' } };
    await Promise.all([
      fleet.nextSnapshot(),
      sent % 2 === 0 ? server.call(switchesApi.degrade, change) : server.call(switchesApi.restore, change),
    ]);
    times.push(performance.now() - startedAt);
  }
  return times;
}

/** Five timelines, an export and a backup, each begun again as soon as it ends. `stop` gives the timelines' times. */
export function startHeavyReads(server: TestServer): { stop(): number[] } {
  const abandon = new AbortController();
  const download = async (path: string, method = 'GET'): Promise<void> => {
    const headers = { authorization: `Bearer ${server.adminToken}` };
    const response = await fetch(server.url + path, { method, headers, signal: abandon.signal });
    if (!response.ok) throw new Error(`${path} was answered with ${response.status}`);
    await response.body?.pipeTo(new WritableStream());
  };
  const timelineMs: number[] = [];
  const timeline = async (): Promise<void> => {
    const startedAt = performance.now();
    const day = `limit=1000&from=${new Date(Date.now() - 86_400_000).toISOString()}`;
    await Promise.all(
      [`audit?${day}`, `breaker-transitions?only=trips&${day}`, `alerts?${day}`].map((path) =>
        download(`${ENV}/${path}`),
      ),
    );
    timelineMs.push(performance.now() - startedAt);
  };
  const reads = [
    ...Array.from({ length: 5 }, () => timeline),
    () => download(`${ENV}/audit.csv`),
    () => download('/api/v1/backup', 'POST'),
  ];
  const repeat = async (read: () => Promise<void>): Promise<void> => {
    try {
      for (;;) await read();
    } catch (error) {
      if (!abandon.signal.aborted) throw error;
    }
  };
  for (const read of reads) void repeat(read);
  return {
    stop: () => {
      abandon.abort();
      return timelineMs;
    },
  };
}
