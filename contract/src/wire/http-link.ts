// The link over plain HTTP. Each request to `POST /sync` is a hello with events, and each answer is events.
import * as z from 'zod';
import { list } from '../values/list.js';
import { helloSchema } from './link.js';

export const HTTP_LINK = {
  /** Shorter than the 30 s after which many proxies give up on a silent request. */
  longestWaitMs: 20_000,
  mostEvents: 50,
} as const;

/** SDK to server: a `Reply`. A WebSocket has socket.io's acknowledgements for this. */
export const REPLY_EVENT = 'reply';

export const replySchema = z.object({ to: z.number().int(), value: z.unknown() });
export type Reply = z.output<typeof replySchema>;

const linkEventSchema = z.object({
  event: z.string().max(100),
  payload: z.unknown(),
  /** From an SDK, it rises through the session, so that a repeat is skipped. From the server, it asks for a reply. */
  id: z.number().int().min(0).optional(),
});
export type LinkEvent = z.output<typeof linkEventSchema>;

export const syncRequestSchema = helloSchema.omit({ token: true }).extend({
  events: list(linkEventSchema, HTTP_LINK.mostEvents).optional(),
  /** How long the server may hold the request while it has nothing new. */
  waitMs: z.number().int().min(0).max(HTTP_LINK.longestWaitMs).optional(),
  /** Asks for the whole snapshot, whatever is in force. */
  whole: z.boolean().optional(),
  /** It replies to `explain`. */
  explains: z.boolean().optional(),
  /** This is its last request. */
  leaving: z.boolean().optional(),
});
export type SyncRequest = z.output<typeof syncRequestSchema>;

export const syncResponseSchema = z.object({
  /** False if the request's status and events may not have been counted. Send them again. */
  taken: z.boolean(),
  /** The server does not have this instance's rules in code. */
  wantsCode: z.boolean(),
  events: z.array(linkEventSchema),
});
export type SyncResponse = z.output<typeof syncResponseSchema>;
