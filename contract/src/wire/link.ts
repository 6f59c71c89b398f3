// The socket.io link between an SDK and the server: WebSocket only, default namespace and path.
import * as z from 'zod';
import { line, plainName } from '../values/fields.js';

export const PROTOCOL_VERSION = 1;

/** A silent link is noticed by both sides within the sum of the ping interval and timeout. */
export const LINK_TIMING = { pingIntervalMs: 5000, pingTimeoutMs: 10_000, heartbeatMs: 5000, reportMs: 1000 } as const;

/** The largest message that the server takes from an SDK. */
export const MOST_MESSAGE_BYTES = 1024 * 1024;

export const LINK_EVENTS = {
  /** Server to SDK: a `Snapshot`. Sent on connecting, on each change, and when a heartbeat shows another one. */
  snapshot: 'snapshot',
  /** Server to SDK: a `FleetSize`, on connecting and soon after it changes. */
  fleet: 'fleet',
  /** Server to SDK: an `ExplainRequest`, answered through the socket.io acknowledgement. */
  explain: 'explain',
  /** SDK to server: a `Standing`, in answer to every snapshot. */
  ack: 'ack',
  /** SDK to server: a `Standing`, every `heartbeatMs`. */
  heartbeat: 'heartbeat',
  /** SDK to server: its `CodeRules`, once on each connection. */
  code: 'code',
  /** SDK to server: a `Report`, every `reportMs` while there is something to say. */
  report: 'report',
} as const;

const counter = z.number().int().min(0);
const snapshotName = z.object({ epoch: counter, revision: counter, hash: z.string().max(64) });

/** Where an instance stands. */
export const standingSchema = z.object({
  /** The snapshot in force; null while it runs on the defaults in its code. */
  applied: snapshotName.nullable(),
  /** The latest snapshot, if the instance would not take it. */
  refused: snapshotName.extend({ reason: z.string().max(1000) }).optional(),
  /** What an operator should know about this instance, such as an override file in force. */
  warnings: z.array(z.string().max(500)).max(20).optional(),
});
export type Standing = z.output<typeof standingSchema>;

/** The handshake's `auth`. */
export const helloSchema = z.object({
  protocol: z.literal(PROTOCOL_VERSION, { error: `must be ${PROTOCOL_VERSION}` }),
  token: z.string().min(1).max(500),
  /** If given, these must be the token's. */
  env: plainName.optional(),
  service: plainName.optional(),
  instance: line(200),
  /** Language and version, such as `node/0.1.0`. */
  sdk: line(100),
  /** What it enforces, by the names in `CAPABILITIES`; others are ignored. Without it, it is taken for release 0.1.0. */
  capabilities: z.array(z.string()).max(1000).optional(),
  standing: standingSchema,
});
export type Hello = z.output<typeof helloSchema>;

/** The `data` of a refused handshake. An SDK tries again after any of them, more slowly after the first two. */
export interface HandshakeRefusal {
  code: 'unauthorized' | 'invalid' | 'unavailable';
  retryAfterMs?: number;
}

export interface FleetSize {
  instances: number;
}

export interface ExplainRequest {
  key: string;
  attributes: Record<string, string>;
}
