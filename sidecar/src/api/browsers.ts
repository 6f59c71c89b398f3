// The API has no token, since only this machine can reach it. But a web page open on this machine can reach it too.
import type { IncomingHttpHeaders } from 'node:http';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

export const isLoopback = (host: string): boolean => host === '::1' || LOOPBACK.test(host);

/**
 * A browser puts `Origin` on every POST, and a page cannot remove it. With DNS rebinding a page can send a GET without
 * `Origin`, but its own name is then in `Host`.
 */
export function whyRefused(headers: IncomingHttpHeaders, checksHost: boolean): string | undefined {
  if (headers.origin !== undefined) return 'The sidecar does not answer web pages: send no Origin header';
  if (checksHost && headers.host !== undefined && !LOOPBACK.test(headers.host)) {
    return 'The sidecar listens on loopback: reach it as 127.0.0.1 or localhost';
  }
  return undefined;
}
