import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { compileRule, deltaBetween, LINK_EVENTS, type CompiledEntry } from '@spillway/contract';
import { Server } from 'socket.io';
import { snapshotOf } from './spillway.js';

const RULES = 1000;
const PUSH_EVERY_MS = 100;

function entryOf(index: number, rate: number): CompiledEntry {
  const limits = [{ rate: `${rate}/s` }, { algorithm: 'concurrency', max: 20 } as const];
  const rule = { timeout: '300ms', limits, breaker: { errorRate: '30%' }, degrade: { tier: 1, by: 'userId' } } as const;
  return { key: `key-${index}`, stamp: `${index}-${rate}`, guards: compileRule(rule), percent: 0 };
}

/** Sends 1,000 rules, and then changes one after each acknowledgement, as the server does. */
export async function startPushingServer(): Promise<{ url: string; close: () => Promise<void> }> {
  const http = createServer();
  const io = new Server(http, { transports: ['websocket'] });
  const keys = Array.from({ length: RULES }, (_, index) => entryOf(index, 100));
  io.on('connection', (socket) => {
    let held = { ...snapshotOf([]), keys };
    const push = (): void => {
      const base = held;
      held = { ...base, revision: base.revision + 1, keys: base.keys.with(0, entryOf(0, base.revision + 1)) };
      socket.emit(LINK_EVENTS.delta, deltaBetween(base, held));
    };
    socket.on(LINK_EVENTS.ack, () => setTimeout(push, PUSH_EVERY_MS));
    socket.emit(LINK_EVENTS.snapshot, held);
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`, close: () => io.close() };
}
