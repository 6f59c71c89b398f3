import { Controller, Inject, Logger, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientProxyFactory, EventPattern, MessagePattern, Payload, RpcException } from '@nestjs/microservices';
import { Transport } from '@nestjs/microservices';
import { firstValueFrom, lastValueFrom, of, toArray } from 'rxjs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Spillway } from '../../index.js';
import { TestSpillway } from '../../testing/index.js';
import { Degrade, Protect, RateLimit, SpillwayModule } from './index.js';

async function start(kind: string, rules = {}) {
  const handled: unknown[] = [];

  @Controller()
  class Orders {
    constructor(@Inject(Spillway) readonly spillway: Spillway) {}

    @RateLimit('find')
    @MessagePattern('find')
    find(@Payload() id: number) {
      return { id };
    }

    @MessagePattern('list')
    @Protect('list')
    list() {
      return of(1, 2, 3);
    }

    @EventPattern('placed')
    @RateLimit('placed')
    placed(@Payload() id: number) {
      handled.push(id);
    }

    @MessagePattern('fail')
    @Degrade({ key: 'fail', fallbackMethod: 'later' })
    fail(@Payload() error: string | object) {
      throw new RpcException(error);
    }

    later() {
      return 'later';
    }

    @MessagePattern('inner')
    inner() {
      return this.spillway.run('inner', () => 1);
    }
  }
  const spillway = new TestSpillway({ rules });
  @Module({ imports: [SpillwayModule.forRoot(spillway)], controllers: [Orders] })
  class App {}
  const tcp = { transport: Transport.TCP, options: { host: '127.0.0.1', port: 0 } } as const;
  const app = await (kind === 'hybrid app'
    ? NestFactory.create(App, { logger: false })
    : NestFactory.createMicroservice(App, { ...tcp, logger: false }));
  const service = 'connectMicroservice' in app ? app.connectMicroservice(tcp) : app;
  await service.listen();
  const { port } = service.unwrap<any>().address();
  const client = ClientProxyFactory.create({ ...tcp, options: { ...tcp.options, port } });
  onTestFinished(async () => {
    await client.close();
    await app.close();
  });
  const ask = (pattern: string, data: unknown = 1) => lastValueFrom(client.send(pattern, data).pipe(toArray()));
  return { spillway, client, ask, handled };
}

describe.each(['microservice', 'hybrid app'])('a %s over TCP', (kind) => {
  it('tells a refused caller why, and goes on serving', async () => {
    const { spillway, ask } = await start(kind, { find: { limits: [{ rate: '1/h' }] } });
    expect(await ask('find')).toEqual([{ id: 1 }]);
    await expect(ask('find')).rejects.toEqual({
      status: 'error',
      message: 'There are too many requests. Try again later.',
      statusCode: 429,
      code: 8,
      reason: 'limited',
      retryAfterMs: expect.toSatisfy((ms) => ms > 0),
    });
    for (let round = 0; round < 2; round++) {
      spillway.degrade('list');
      await expect(ask('list')).rejects.toMatchObject({ statusCode: 503, reason: 'degraded' });
      spillway.restore();
      expect(await ask('list')).toEqual([1, 2, 3]);
    }
  });

  it('drops and logs a refused event', async () => {
    const warn = vi.spyOn(Logger.prototype, 'warn');
    onTestFinished(() => warn.mockRestore());
    const { client, ask, handled } = await start(kind, { placed: { limits: [{ rate: '1/h' }] } });
    for (const id of [1, 2]) await firstValueFrom(client.emit('placed', id));
    await expect.poll(() => warn.mock.calls.join()).toContain('An event was not handled: "placed" is over its limit');
    expect([await ask('find'), handled]).toEqual([[{ id: 1 }], [1]]);
  });
});

it('answers a refusal from inside a handler that has no decorator', async () => {
  const { spillway, ask } = await start('microservice');
  spillway.open('inner');
  await expect(ask('inner')).rejects.toMatchObject({ statusCode: 503, reason: 'open' });
});

it("counts an RpcException, on either side, only if it says that the fault is the service's", async () => {
  const { spillway, ask } = await start('microservice');
  const call = (pattern: string, error?: unknown) => spillway.run('client', () => ask(pattern, error));
  await expect(call('fail', 'no such order')).rejects.toEqual({ status: 'error', message: 'no such order' });
  await expect(call('fail', { code: 5, message: 'no such order' })).rejects.toMatchObject({ code: 5 });
  await expect(call('fail', { statusCode: 404 })).rejects.toEqual({ statusCode: 404 });
  spillway.degrade('list');
  await expect(call('list')).rejects.toMatchObject({ reason: 'degraded' });
  expect([spillway.counts('fail').errors, spillway.counts('client').errors]).toEqual([0, 0]);

  for (const error of [{ code: 14, message: 'down' }, { statusCode: 503 }]) {
    expect(await ask('fail', error)).toEqual(['later']);
  }
  await expect(call('unheard of')).rejects.toBeDefined();
  expect([spillway.counts('fail').errors, spillway.counts('client').errors]).toEqual([2, 1]);
});
