// Many clients of one kind in one process: `clients.ts KIND URL COUNT [TOKEN]`.
import { setTimeout as sleep } from 'node:timers/promises';
import { latencyBucket, LINK_EVENTS, LINK_TIMING, PROTOCOL_VERSION, type Snapshot } from '@spillway/contract';
import { Spillway } from '@spillway/sdk';
import { io } from 'socket.io-client';
import { statusOn } from '../../e2e/support/raw-instance.js';

const [kind = '', url = '', count = '', token] = process.argv.slice(2);
const logger = { info: (): void => undefined, warn: (): void => undefined };
const options = { transports: ['websocket'], forceNew: true };

const CLIENTS = {
  bare(): void {
    io(url, options).on('snapshot', (_, acknowledge: () => void) => acknowledge());
  },
  /** Acknowledges and reports as the SDK does, and keeps no rules. */
  protocol(instance: string): void {
    const auth = { protocol: PROTOCOL_VERSION, token, instance, sdk: 'bench/0', standing: { applied: null } };
    const socket = io(url, { ...options, auth });
    const report = { keys: [{ key: 'key-1', ok: 1, latency: [latencyBucket(1), 1], latencySumMs: 1 }] };
    socket.on(LINK_EVENTS.snapshot, (snapshot: Snapshot) => socket.emit(LINK_EVENTS.ack, statusOn(snapshot)));
    socket.on('connect_error', () => setTimeout(() => socket.connect(), 1000));
    setInterval(() => socket.connected && socket.emit(LINK_EVENTS.report, report), LINK_TIMING.reportMs);
  },
  SDK(instance: string): void {
    const spillway = new Spillway({ url, token, instance, cacheDir: false, logger });
    setInterval(() => void spillway.run('key-1', () => 'ok'), 1000);
  },
};

export type ClientKind = keyof typeof CLIENTS;

for (let n = 0; n < Number(count); n++) {
  CLIENTS[kind as ClientKind](`i${n}`);
  // Spread out, as a fleet's timers are.
  if (n % 10 === 9) await sleep(10);
}
