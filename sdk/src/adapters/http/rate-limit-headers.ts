// The RateLimit and RateLimit-Policy fields of the IETF draft. Their numbers are whole, and their names are ASCII.
import type { LimitStanding } from '../../engine/types.js';

const quoted = (name: string): string => `"${name.toWellFormed().replace(/[^ -~]+|["\\]/g, encodeURIComponent)}"`;

/** A rate such as `5/100ms` or `0.5/s` is restated over a whole number of seconds. */
function policyOf({ quota, windowMs }: LimitStanding): string {
  if (windowMs === undefined) return `q=${Math.floor(quota)};qu="concurrent-requests"`;
  const seconds = Math.ceil(windowMs / 1000 / (quota > 0 && quota < 1 ? quota : 1));
  return `q=${Math.floor((quota * seconds * 1000) / windowMs + 1e-9)};w=${seconds}`;
}

/** `t` is the wait for more quota. A refusal gives its own `seconds`, so that this field and `Retry-After` agree. */
export function rateLimitHeaders(limit: LimitStanding | undefined, seconds?: number): Record<string, string> {
  if (limit === undefined) return {};
  const name = quoted(limit.name);
  return {
    'ratelimit-policy': `${name};${policyOf(limit)}`,
    ratelimit: `${name};r=${Math.floor(limit.remaining)};t=${seconds ?? Math.ceil((limit.nextMs ?? limit.resetMs) / 1000)}`,
  };
}
