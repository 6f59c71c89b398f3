import { Inject, Module } from '@nestjs/common';
import type { DynamicModule, FactoryProvider, ModuleMetadata, OnApplicationShutdown } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import type { SpillwayOptions } from '../../options.js';
import { Spillway, SPILLWAY_CLASSES } from '../../spillway.js';
import { RejectionFilter } from './routes.js';

export interface SpillwayAsyncOptions extends Pick<ModuleMetadata, 'imports'>, Pick<FactoryProvider, 'inject'> {
  useFactory: (...injected: never[]) => SpillwayOptions | Spillway | Promise<SpillwayOptions | Spillway>;
}

/** Provides `Spillway` to the whole app. It is ready before the app starts, and closed once the app has stopped. */
@Module({})
export class SpillwayModule implements OnApplicationShutdown {
  constructor(@Inject(Spillway) private readonly spillway: Spillway) {}

  static forRoot(options: SpillwayOptions | Spillway = {}): DynamicModule {
    return this.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports, inject, useFactory }: SpillwayAsyncOptions): DynamicModule {
    const create = async (...injected: never[]): Promise<Spillway> => {
      const given = await useFactory(...injected);
      const spillway = given instanceof Spillway ? given : new Spillway(given);
      await spillway.ready();
      return spillway;
    };
    // Nest injects by class, so the class of every other copy of the SDK must lead to the same instance.
    const otherCopies = [...SPILLWAY_CLASSES].filter((type) => type !== Spillway);
    return {
      module: SpillwayModule,
      global: true,
      imports,
      providers: [
        { provide: Spillway, inject, useFactory: create },
        ...otherCopies.map((type) => ({ provide: type, useExisting: Spillway })),
        { provide: APP_FILTER, useClass: RejectionFilter },
      ],
      exports: [Spillway, ...otherCopies],
    };
  }

  onApplicationShutdown(): Promise<void> {
    return this.spillway.close();
  }
}
