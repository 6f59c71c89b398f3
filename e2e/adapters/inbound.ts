// One plain handler behind each way of guarding an inbound request.
import type { RequestListener } from 'node:http';
import { All, Controller, Module, Req, Res } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { Rule, Spillway } from '@spillway/sdk';
import { guard } from '@spillway/sdk/express';
import { spillwayPlugin } from '@spillway/sdk/fastify';
import { answerFor, follow, nodeExchange } from '@spillway/sdk/http';
import { Protect, SpillwayModule } from '@spillway/sdk/nestjs';
import { TestSpillway } from '@spillway/sdk/testing';
import { parseRoute } from '@spillway/sidecar';
import express from 'express';
import fastify from 'fastify';
import { onTestFinished } from 'vitest';
import { listen } from '../../sdk/test/http.js';
import { sidecarOn } from '../../sidecar/test/sidecar.js';

const KEY = 'app';

export type Serve = (rule: Rule, handler: RequestListener) => Promise<{ spillway: Spillway; url: string }>;

const inProcess =
  (serve: (spillway: Spillway, handler: RequestListener) => Promise<string>): Serve =>
  async (rule, handler) => {
    const spillway = new TestSpillway({ rules: { [KEY]: rule } });
    return { spillway, url: await serve(spillway, handler) };
  };

const onNode = inProcess((spillway, handler) =>
  listen(async (request, response) => {
    const exchange = nodeExchange(request, response);
    const permit = await spillway.permit(KEY);
    if (!permit.allowed) return exchange.send(answerFor(permit));
    follow(permit, exchange);
    handler(request, response);
  }),
);

const onExpress = inProcess((spillway, handler) =>
  listen(express().use(guard(spillway, KEY), (request, response) => void handler(request, response))),
);

const onFastify = inProcess((spillway, handler) => {
  const app = fastify({ forceCloseConnections: true }).register(spillwayPlugin, { spillway, key: KEY });
  app.addContentTypeParser('*', (_request, _payload, done) => done(null));
  app.all('/', (request, reply) => void handler(request.raw, reply.raw));
  onTestFinished(() => app.close());
  return app.listen({ host: '127.0.0.1', port: 0 });
});

const onNest = inProcess(async (spillway, handler) => {
  @Controller()
  class Routes {
    @Protect(KEY)
    @All()
    serve(@Req() request: any, @Res() response: any) {
      handler(request, response);
    }
  }
  @Module({ imports: [SpillwayModule.forRoot(spillway)], controllers: [Routes] })
  class App {}
  const app = await NestFactory.create(App, { logger: false, forceCloseConnections: true, abortOnError: false });
  onTestFinished(() => app.close());
  await app.listen(0, '127.0.0.1');
  return app.getUrl();
});

export const behindProxy: Serve = async (rule, handler) => {
  const upstream = new URL(await listen(handler));
  const proxy = { upstream, host: '127.0.0.1', port: 0 };
  const { spillway, proxyUrl } = await sidecarOn({ [KEY]: rule }, { proxy, routes: [parseRoute(`/*=${KEY}`)] });
  return { spillway, url: proxyUrl! };
};

export const ADAPTERS: [string, Serve][] = [
  ['node:http', onNode],
  ['Express', onExpress],
  ['Fastify', onFastify],
  ['NestJS', onNest],
];
