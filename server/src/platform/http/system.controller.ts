import { Controller } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { systemApi as api, type Endpoint } from '@spillway/contract';
import { DataSource } from 'typeorm';
import { Drain } from '../cluster/drain.js';
import { Config } from '../config.js';
import { isDiskFull } from '../database/embedded/disk.js';
import { isDatabaseUp } from '../database/is-up.js';
import { openApiDocument } from './openapi.js';
import { endpointOf, Serve, type Answer } from './serve.js';

const DATABASE_PATIENCE_MS = 500;

@Controller()
export class SystemController {
  private document: object | undefined;

  constructor(
    private readonly config: Config,
    private readonly database: DataSource,
    private readonly discovery: DiscoveryService,
    private readonly drain: Drain,
    private readonly scanner: MetadataScanner,
  ) {}

  @Serve(api.health)
  health(): Awaited<Answer<typeof api.health>> {
    return { status: 'ok' };
  }

  @Serve(api.readiness)
  async readiness(): Answer<typeof api.readiness> {
    this.drain.refuseIfBegun();
    const { DATABASE_URL, SPILLWAY_DATA_DIR } = this.config.server;
    if (DATABASE_URL === undefined && isDiskFull(SPILLWAY_DATA_DIR)) return { status: 'ok', database: 'disk-full' };
    const isUp = await isDatabaseUp(this.database, DATABASE_PATIENCE_MS);
    return { status: 'ok', database: isUp ? 'up' : 'down' };
  }

  @Serve(api.openApi)
  openApi(): object {
    return (this.document ??= openApiDocument(this.endpoints()));
  }

  private endpoints(): Endpoint[] {
    return this.discovery.getControllers().flatMap(({ instance }) => {
      const controller = instance as Record<string, object>;
      const methods = this.scanner.getAllMethodNames(Object.getPrototypeOf(controller) as object);
      return methods.flatMap((name) => endpointOf(controller[name] ?? {}) ?? []);
    });
  }
}
