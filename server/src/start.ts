import 'reflect-metadata';
import type { Server as HttpServer } from 'node:http';
import { isIPv6, type AddressInfo, type Socket } from 'node:net';
import type { DynamicModule, INestApplication, Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { ENTITIES, FEATURES } from './features.js';
import { Timekeeper } from './platform/clock/timekeeper.js';
import { Drain } from './platform/cluster/drain.js';
import { Config, type Variables } from './platform/config.js';
import { closeDatabase, openDatabase } from './platform/database/open-database.js';
import { HttpAdapter } from './platform/http/http-adapter.js';
import { useMiddleware } from './platform/http/middleware.js';
import { PublicUrl } from './platform/http/public-url.js';
import { log } from './platform/log.js';
import { PlatformModule } from './platform/platform.module.js';
import { withResources } from './platform/resources.js';

/** How long requests under way may take to finish once the server is closing. */
const GRACE_MS = 3000;

export interface ServerOptions {
  /** Defaults to the process's environment. */
  variables?: Variables;
  /** More Nest modules to serve, such as the demo's controls. */
  modules?: (Type | DynamicModule)[];
}

export interface RunningServer {
  url: string;
  app: INestApplication;
  close(): Promise<void>;
}

// eslint-disable-next-line @typescript-eslint/no-extraneous-class -- Nest needs a class to hang the root module on.
class RootModule {}

async function listen(app: INestApplication<HttpServer>, host: string, port: number): Promise<string> {
  await app.init();
  await app.listen(port, host).catch((cause: unknown) => {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === 'EADDRINUSE' ? 'the port is already in use. Stop what uses it, or set SPILLWAY_PORT' : message;
    throw new Error(`Cannot listen on ${host}:${port}: ${why}`, { cause });
  });
  const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  const bound = app.getHttpServer().address() as AddressInfo;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${bound.port}`;
}

/** Starts a server. A failure to start is an Error whose message is one line for a person. */
export async function startServer({
  variables = process.env,
  modules = [],
}: ServerOptions = {}): Promise<RunningServer> {
  const config = new Config(variables);
  log.level = config.server.SPILLWAY_LOG_LEVEL;
  const database = await openDatabase(config, ENTITIES);
  let app: NestExpressApplication | undefined;

  // Node's closeAllConnections misses WebSockets, and one whose other end is silent takes 30 s to close.
  const connections = new Set<Socket>();

  const close = async (): Promise<void> => {
    await app?.get(Drain).run();
    const impatience = setTimeout(() => connections.forEach((connection) => connection.destroy()), GRACE_MS);
    try {
      await app?.close();
    } finally {
      clearTimeout(impatience);
      await closeDatabase(database);
    }
  };

  try {
    const root = { module: RootModule, imports: [PlatformModule, ...FEATURES, ...modules] };
    app = await withResources({ config, database }, () =>
      NestFactory.create<NestExpressApplication>(root, new HttpAdapter(), {
        bodyParser: false,
        logger: false,
        abortOnError: false,
      }),
    );
    app.getHttpServer().on('connection', (connection: Socket) => {
      connections.add(connection.on('close', () => connections.delete(connection)));
    });
    useMiddleware(app);
    await app.get(Timekeeper).setClock();
    const url = await listen(app, config.server.SPILLWAY_HOST, config.server.SPILLWAY_PORT);
    app.get(PublicUrl).listeningOn = url;
    return { url, app, close };
  } catch (error) {
    // Report the first failure, not this one.
    await close().catch(() => undefined);
    throw error;
  }
}
