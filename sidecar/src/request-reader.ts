import type { IncomingMessage } from 'node:http';
import type { Attributes } from '@spillway/sdk';
import { addressBucket, bareAddress, hopsOf, isPreflight, PREFLIGHT_KEY } from '@spillway/sdk/http';
import proxyaddr from 'proxy-addr';
import { matchRoute, type Route } from './routes.js';

export interface HeaderAttribute {
  name: string;
  /** In lower case. */
  header: string;
}

export interface ReadingOptions {
  routes?: readonly Route[];
  attributes?: readonly HeaderAttribute[];
  /** The proxies whose `X-Forwarded-For` is believed: addresses, ranges, `loopback` or `uniquelocal`. */
  trustProxy?: readonly string[];
}

/** A request as its client made it, which a gateway describes in headers. */
export interface Original {
  method: string;
  target: string;
  /** The peer is a gateway, so the client address that it gives is trusted. */
  viaGateway: boolean;
  /** The key that the gateway names, instead of the route's. */
  key?: string;
}

/** Objects with this prototype can have any field name, and are faster than objects with no prototype. */
const NOTHING = Object.create(null) as object;

export function parseHeaderAttribute(text: string): HeaderAttribute {
  const [, name, header] = /^\s*([^=]*[^=\s])\s*=\s*([\w.-]+)\s*$/.exec(text) ?? [];
  if (name === undefined || header === undefined) throw new Error('Write it like userId=X-User-Id');
  return { name, header: header.toLowerCase() };
}

export function parseTrustedProxies(text: string): string[] {
  const ranges = text.split(/[\s,]+/).filter(Boolean);
  try {
    proxyaddr.compile([...ranges]);
  } catch (cause) {
    throw new Error('Write addresses, ranges such as 10.0.0.0/8, loopback or uniquelocal', { cause });
  }
  return ranges;
}

/** Node reads a header's bytes as Latin-1, and a user must be in the same cohort here as in every SDK. */
export function headerText({ headers }: IncomingMessage, name: string): string | undefined {
  const value = headers[name];
  if (typeof value !== 'string') return undefined;
  return /[\x80-\xff]/.test(value) ? Buffer.from(value, 'latin1').toString() : value;
}

/** Finds the key and attributes of the requests that the proxy and the gateway checks decide. */
export class RequestReader {
  private readonly trusts: (address: string | undefined, hop: number) => boolean;
  private readonly trustsBehindGateway: typeof this.trusts;

  constructor(private readonly options: ReadingOptions) {
    const isListed = proxyaddr.compile([...(options.trustProxy ?? [])]);
    this.trusts = (address = '', hop) => isListed(bareAddress(address), hop);
    this.trustsBehindGateway = (address, hop) => hop === 0 || this.trusts(address, hop);
  }

  trustsPeer({ socket }: IncomingMessage): boolean {
    return this.trusts(socket.remoteAddress, 0);
  }

  read(request: IncomingMessage, original: Original): { key: string; attributes: Attributes } {
    const { method, target, viaGateway } = original;
    const matched = matchRoute(this.options.routes ?? [], method, target);
    const attributes = Object.create(NOTHING) as Record<string, string | undefined>;
    for (const [name, value] of matched.parameters) attributes[name] = value;
    attributes.ip = addressBucket(proxyaddr(request, viaGateway ? this.trustsBehindGateway : this.trusts));
    for (const { name, header } of this.options.attributes ?? []) {
      const value = headerText(request, header);
      attributes[name] = name === 'ip' && value !== undefined ? this.clientIn(value) : value;
    }
    const hasOwnRoute = original.key === undefined && matched.method === 'OPTIONS';
    if (!hasOwnRoute && isPreflight(method, request.headers)) return { key: PREFLIGHT_KEY, attributes };
    return { key: original.key ?? matched.key, attributes };
  }

  /** A client can put anything before what the proxies add, so it is the last hop that is not a trusted proxy. */
  private clientIn(header: string): string | undefined {
    const client = hopsOf(header).findLast((hop, at) => at === 0 || !this.trusts(hop, 0));
    return addressBucket(client) ?? client;
  }
}
