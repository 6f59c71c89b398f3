import type { IncomingHttpHeaders } from 'node:http';

/** Requests that match no route share one key, so that a scanner cannot create keys. HEAD runs the handler of GET. */
export function routeKey(method: string, template: string | undefined): string {
  return template === undefined ? 'unmatched' : `${method === 'HEAD' ? 'GET' : method} ${template}`;
}

/** A browser's preflight must not spend the quota of the request that follows it. A rule can still limit this key. */
export const PREFLIGHT_KEY = 'preflight';

export function isPreflight(method: string | undefined, headers: IncomingHttpHeaders): boolean {
  return method === 'OPTIONS' && headers.origin !== undefined && headers['access-control-request-method'] !== undefined;
}
