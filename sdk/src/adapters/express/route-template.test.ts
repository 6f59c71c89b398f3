import express5 from 'express';
import express4 from 'express4';
import { describe, expect, it } from 'vitest';
import { listen } from '../../../test/http.js';
import { TestSpillway } from '../../testing/index.js';
import { guard } from './index.js';

describe.each<[string, typeof express5]>([
  ['Express 5', express5],
  ['Express 4', express4],
])('%s', (name, express) => {
  const rest = name === 'Express 5' ? '*rest' : '*';
  const pass = (_request: unknown, _response: unknown, next: () => void) => next();
  const done = (_request: unknown, response: any) => response.end();

  async function keysAfter(build: (guarded: any) => any, paths: string[]) {
    const spillway = new TestSpillway();
    const url = await listen(build(guard(spillway)));
    for (const path of paths) await fetch(url + path);
    return spillway.metrics().keys.map(({ key }) => key);
  }
  const paths = ['/users/7/orders/1', '/USERS/users/Orders/2/', '/users/a%20b/orders/3?x=1'];

  it("names a mounted router's route by both templates, from the app", async () => {
    const build = (guarded: any) =>
      express().use(guarded).use('/users/:user', express.Router().get('/orders/:id', done));
    expect(await keysAfter(build, paths)).toEqual(['GET /users/:user/orders/:id']);
  });

  it('does so from the route itself, though an earlier route matches too', async () => {
    const router = (guarded: any) =>
      express
        .Router()
        .get('/:kind/:id', (_request, _response, next) => next())
        .get('/orders/:id', guarded, done);
    expect(await keysAfter((guarded) => express().use('/users/:user', router(guarded)), paths)).toEqual([
      'GET /users/:user/orders/:id',
    ]);
  });

  it('does so inside a mounted app', async () => {
    const build = (guarded: any) => express().use('/users/:user', express().use(guarded).get('/orders/:id', done));
    expect(await keysAfter(build, paths)).toEqual(['GET /users/:user/orders/:id']);
  });

  it('looks past catch-all routes that come before a narrower one', async () => {
    const build = (guarded: any) =>
      express()
        .use(guarded)
        .get(`/${rest}`, pass)
        .all(`/api/${rest}`, pass)
        .use('/api', express.Router().all('/orders/:any', pass).get('/orders/:id', done))
        .get('/api/login', done);
    expect(await keysAfter(build, ['/api/login', '/api/orders/1', '/api/other'])).toEqual([
      'GET /api/login',
      'GET /api/orders/:id',
      `GET /api/${rest}`,
    ]);
  });

  it('keeps a catch-all that comes before wider routes', async () => {
    const build = (guarded: any) =>
      express().use(guarded).all(`/api/${rest}`, done).get('/:kind/:id', done).get(`/${rest}`, done);
    expect(await keysAfter(build, ['/api/login'])).toEqual([`GET /api/${rest}`]);
  });

  it('names root routes, and gives all that matches nothing one key', async () => {
    const build = (guarded: any) =>
      express().use(guarded).get('/', done).use('/api', express.Router().get('/', done)).post('/:id', done);
    expect(await keysAfter(build, ['/', '/api', '/api/', '/7', '/%zz', '/api/x'])).toEqual([
      'GET /',
      'GET /api',
      'unmatched',
    ]);
  });
});

it('names a misspelt option', () => {
  expect(() => guard(new TestSpillway(), { atributes: () => ({}) } as any)).toThrow('did you mean attributes?');
});
