import type { ServerResponse } from 'node:http';
import { before } from './before.js';

/** `writeHead` takes an object, a list of pairs, or one flat list of names and values. */
function pairsOf(headers: object): unknown[][] {
  if (!Array.isArray(headers)) return Object.entries(headers);
  const flat: unknown[] = Array.isArray(headers[0]) ? headers.flat() : headers;
  return flat.flatMap((name, at) => (at % 2 === 0 ? [[name, flat[at + 1]]] : []));
}

/** A response's headers. `getHeader` alone misses those that were given to `writeHead`. */
export class ResponseHead {
  private given: unknown;

  constructor(
    private readonly response: ServerResponse,
    onWritten: () => void,
  ) {
    before(response, 'writeHead', (_status, messageOrHeaders, headers) => {
      if (response.headersSent) return;
      this.given = headers ?? messageOrHeaders;
      onWritten();
    });
  }

  /** `name` is in lower case. A header that is missing gives `''`. */
  get(name: string): string {
    const pairs = typeof this.given === 'object' && this.given !== null ? pairsOf(this.given) : [];
    const given = pairs.find(([each]) => String(each).toLowerCase() === name)?.[1] as string | undefined;
    return String(given ?? this.response.getHeader(name) ?? '');
  }
}
