// Brings what a server has opened to `PlatformModule`. Nest's own way, a dynamic module, is a different module from the
// one that features import, and so would have to be global.
import type { Provider } from '@nestjs/common';
import pLimit from 'p-limit';
import { DataSource } from 'typeorm';
import { Config } from './config.js';

interface Resources {
  config: Config;
  database: DataSource;
}

const oneAtATime = pLimit(1);
let current: Resources | undefined;

function resources(): Resources {
  if (current === undefined) throw new Error('Create the application inside withResources()');
  return current;
}

export const RESOURCE_PROVIDERS: Provider[] = [
  { provide: Config, useFactory: () => resources().config },
  { provide: DataSource, useFactory: () => resources().database },
];

/** Servers in one process take turns to create their providers, so that each gets its own resources. */
export function withResources<App>(given: Resources, create: () => Promise<App>): Promise<App> {
  return oneAtATime(async () => {
    current = given;
    try {
      return await create();
    } finally {
      current = undefined;
    }
  });
}
