// Express names a route only once it has reached it, and never says under which template its router is mounted.
// So the app's routers are walked here as Express will walk them.
import { METHODS } from 'node:http';
import type { Request } from 'express';

interface Match {
  path: string;
  params: Record<string, unknown>;
}

interface Route {
  path: unknown;
  methods: Record<string, boolean | undefined>;
  stack: { handle: unknown; method?: string }[];
}

interface Layer extends Match {
  /** Older routers answer true, and leave the match on the layer. */
  match(path: string): Match | boolean;
  route?: Route;
  handle: { stack?: Layer[] };
}

interface App {
  _router?: { stack: Layer[] };
  router: { stack: Layer[] };
  path(): string;
}

function matchOf(layer: Layer, path: string): Match | undefined {
  try {
    const match = layer.match(path);
    return match === true ? layer : match || undefined;
  } catch {
    // A broken escape, which Express answers with a 400.
    return undefined;
  }
}

/** `/Users/42` gives `/users/:id`. Express matches in any letter case, so every spelling must give one key. */
function mountTemplate({ path, params }: Match): string {
  const unplaced = Object.entries(params).map(([name, value]) => [name, String(value)] as const);
  const segments = path.replace(/\/+$/, '').split('/');
  const named = segments.reverse().map((segment) => {
    const [name, value] = unplaced.at(-1) ?? [];
    if (value === undefined || !decodeURIComponent(segment).includes(value)) return segment.toLowerCase();
    unplaced.pop();
    return `:${name}`;
  });
  return named.reverse().join('/');
}

interface Found {
  route: Route;
  template: string;
}

/** Every route that matches, in Express's order. */
function* matches(stack: readonly Layer[], path: string, fits: (route: Route) => boolean): Generator<Found> {
  for (const layer of stack) {
    const { route, handle } = layer;
    const match = (route ? fits(route) : handle.stack) && matchOf(layer, path);
    if (!match) continue;
    if (route) {
      yield { route, template: String(route.path) };
      continue;
    }
    const mount = mountTemplate(match);
    for (const inner of matches(handle.stack ?? [], path.slice(match.path.replace(/\/$/, '').length) || '/', fits)) {
      yield { route: inner.route, template: mount + inner.template };
    }
  }
}

/** `app.all` sets every method, and a router's `all` sets `_all`. */
const isCatchAll = ({ route: { methods }, template }: Found): boolean =>
  template.includes('*') || methods._all === true || METHODS.every((method) => methods[method.toLowerCase()]);

const countLiterals = ({ template }: Found): number => template.match(/\/[^/:*{(]+(?=[/{]|$)/g)?.length ?? 0;

/**
 * The first route, unless that is a catch-all before a narrower one. Such a catch-all passes requests on, as a sign-in
 * check does, or the narrower route could never run.
 */
function answering(candidates: Iterable<Found>): Found | undefined {
  let best: Found | undefined;
  for (const found of candidates) {
    const isExact = !isCatchAll(found);
    if (best !== undefined && countLiterals(found) < countLiterals(best) + (isExact ? 0 : 1)) continue;
    if (isExact) return found;
    best = found;
  }
  return best;
}

export interface RouteOfRequest {
  template: string;
  /** The route's handlers for this method, if the request has not reached them yet. */
  handlersAhead: unknown[];
}

/** The route that `middleware` is on, or else the one that will answer the request. */
export function routeOf(request: Request, middleware: unknown): RouteOfRequest | undefined {
  const app = request.app as unknown as App;
  const current = request.route as Route | undefined;
  const method = request.method.toLowerCase();
  const isOnRoute = current?.stack.some(({ handle }) => handle === middleware);
  const methodOn = ({ methods }: Route): string => (method === 'head' && !methods.head ? 'get' : method);
  const handles = (route: Route): boolean => Boolean(route.methods._all ?? route.methods[methodOn(route)]);
  const fits = (route: Route): boolean => (isOnRoute ? route === current : route !== current && handles(route));

  const mount = app.path().replace(/\/+$/, '');
  const segments = (request.baseUrl + request.path).split('/').slice(mount.split('/').length);
  const found = answering(matches((app._router ?? app.router).stack, `/${segments.join('/')}`, fits));
  if (found === undefined) return isOnRoute ? { template: String(current?.path), handlersAhead: [] } : undefined;
  const { route, template } = found;
  const ahead = isOnRoute ? [] : route.stack.filter((layer) => !layer.method || layer.method === methodOn(route));
  return { template: (mount + template).replace(/(?<=.)\/$/, ''), handlersAhead: ahead.map(({ handle }) => handle) };
}
