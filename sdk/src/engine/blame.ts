// What a failed call says about its dependency, read from the error or the HTTP response that it ended with.
import { RejectedError } from './rejected-error.js';

/** Marks an HTTP answer that Spillway gave in a service's place. */
export const REASON_HEADER = 'spillway-reason';

/**
 * `caller`: the dependency answered, and the request was wrong. `refusal`: Spillway turned the call away further down,
 * so the dependency was never asked.
 */
export type Blame = 'dependency' | 'caller' | 'refusal';

/** The fields that Node's HTTP clients and frameworks share. */
interface HttpLike {
  status?: unknown;
  statusCode?: unknown;
  headers?: Record<string, unknown>;
  response?: HttpLike;
}

/** A timeout or an error further down is real trouble, though Spillway words it. */
export const isRefusalReason = (reason: unknown): boolean =>
  reason === 'degraded' || reason === 'limited' || reason === 'open';

/** 408 and 429 are how a service says that it cannot keep up. */
const isCallersFault = (status: unknown): boolean =>
  typeof status === 'number' && status >= 400 && status < 500 && status !== 408 && status !== 429;

/** Anything may be thrown, and its getters may throw in turn. */
function read<Found>(ending: unknown, find: (http: HttpLike) => Found | undefined): Found | undefined {
  try {
    const http = ending as HttpLike | undefined;
    return (http?.response && find(http.response)) ?? (http && find(http));
  } catch {
    return undefined;
  }
}

function headerOf(ending: unknown, name: string): unknown {
  return read(ending, ({ headers }) =>
    typeof headers?.get === 'function' ? (headers as unknown as Headers).get(name) : headers?.[name],
  );
}

const statusOf = (ending: unknown): unknown =>
  read(ending, ({ status, statusCode }) => (typeof status === 'number' ? status : statusCode));

export function blameFor(ending: unknown): Blame {
  const reason = ending instanceof RejectedError ? ending.reason : headerOf(ending, REASON_HEADER);
  if (isRefusalReason(reason)) return 'refusal';
  return isCallersFault(statusOf(ending)) ? 'caller' : 'dependency';
}

/** How long the other side asked to be left alone, or 0. `Retry-After` is a number of seconds or a date. */
export function retryAfterOf(ending: unknown, epochMs: number): number {
  if (ending instanceof RejectedError) return ending.retryAfterMs;
  const header = headerOf(ending, 'retry-after');
  if (typeof header !== 'string') return 0;
  const waitMs = Number.isNaN(Number(header)) ? Date.parse(header) - epochMs : Number(header) * 1000;
  return waitMs > 0 ? waitMs : 0;
}
