import { METHODS } from 'node:http';
import { unescape } from 'node:querystring';
import { check, describeFaults, keyName, quote } from '@spillway/contract';
import { routeKey } from '@spillway/sdk/http';

/** Gives one key to the requests that match a template. */
export interface Route {
  key: string;
  /** With none, any method matches. */
  method?: string;
  /** Literal segments are in lower case. */
  segments: { literal?: string; parameter?: string }[];
  /** The template ends in `*`. */
  isPrefix: boolean;
}

export interface Matched extends Pick<Route, 'key' | 'method'> {
  parameters: [name: string, value: string][];
}

const ROUTE = /^(?:([a-z-]+)\s+)?(\/[^\s=?]*)(?:\s*=\s*(.*))?$/i;
const PARAMETER = /^:(\w+)$|^\{(\w+)\}$/;

const decode = (text: string): string => (text.includes('%') ? unescape(text) : text);

const split = (path: string): string[] => path.split('/').filter((segment) => segment !== '');

function parseSegment(segment: string): Route['segments'][number] {
  const [, afterColon, inBraces] = PARAMETER.exec(segment) ?? [];
  const parameter = afterColon ?? inBraces;
  if (parameter !== undefined) return { parameter };
  if (/^:|[*{}]/.test(segment)) throw new Error(`${quote(segment)} must be plain text, a whole :name, or a last *`);
  return { literal: decode(segment).toLowerCase() };
}

/** Reads `GET /orders/:id`, `/static/*` or `POST /login=login`. Without `=KEY`, the route is its own key. */
export function parseRoute(text: string): Route {
  const [, typed, template, named] = ROUTE.exec(text.trim()) ?? [];
  if (template === undefined) throw new Error('Write it like "GET /orders/:id", "/static/*" or "POST /login=login"');
  const method = typed?.toUpperCase();
  if (method !== undefined && !METHODS.includes(method)) throw new Error(`${method} is not an HTTP method`);
  const key = check(keyName, named ?? (method === undefined ? template : `${method} ${template}`));
  if (!key.ok) throw new Error(`The key ${describeFaults(key.faults)}`);
  const segments = split(template);
  const isPrefix = segments.at(-1) === '*';
  return { key: key.value, method, isPrefix, segments: segments.slice(0, isPrefix ? -1 : undefined).map(parseSegment) };
}

/** The path as the most lenient servers read it, so that no other spelling of it escapes its rule. */
function normalised(path: string): string[] {
  const segments: string[] = [];
  for (const written of decode(path).replaceAll('\\', '/').split('/')) {
    const segment = written.includes(';') ? written.slice(0, written.indexOf(';')) : written;
    if (segment === '..') segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments;
}

function fits(route: Route, method: string, segments: readonly string[]): boolean {
  const isMethod =
    route.method === undefined || route.method === method || (route.method === 'GET' && method === 'HEAD');
  const isLength = route.isPrefix
    ? segments.length >= route.segments.length
    : segments.length === route.segments.length;
  return (
    isMethod &&
    isLength &&
    route.segments.every(({ literal }, at) => !literal || literal === segments[at]?.toLowerCase())
  );
}

function firstFit(routes: readonly Route[], method: string, segments: readonly string[]): Matched | undefined {
  const route = routes.find((each) => fits(each, method, segments));
  if (route === undefined) return undefined;
  const parameters: Matched['parameters'] = [];
  route.segments.forEach(({ parameter }, at) => parameter && parameters.push([parameter, segments[at] ?? '']));
  return { key: route.key, method: route.method, parameters };
}

/** The first route that matches the normalised path, or else the path as written, where `a%2Fb` is one segment. */
export function matchRoute(routes: readonly Route[], method: string, target: string): Matched {
  const path = target.replace(/[?#].*/s, '');
  const asWritten = (): string[] => split(path).map(decode);
  const matched = firstFit(routes, method, normalised(path)) ?? firstFit(routes, method, asWritten());
  return matched ?? { key: routeKey(method, undefined), parameters: [] };
}
