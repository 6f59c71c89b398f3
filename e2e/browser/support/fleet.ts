import { setTimeout as sleep } from 'node:timers/promises';
import { Spillway, type Rule } from '@spillway/sdk';
import { until } from '../../support/processes.js';
import type { TestServer } from '../../support/server.js';

const CALL_EVERY_MS = 50;
const USERS = 200;

/** Instances of one service on the real SDK, each making steady calls on the given keys. */
export class Fleet {
  /** Calls on these keys fail. */
  readonly failing = new Set<string>();
  private readonly traffic: NodeJS.Timeout;
  private calls = 0;

  constructor(
    readonly instances: Spillway[],
    keys: string[],
  ) {
    this.traffic = setInterval(() => {
      for (const instance of instances) {
        const attributes = { userId: `user-${this.calls++ % USERS}` };
        for (const key of keys)
          void instance.run(key, () => this.dependency(key), { attributes, fallback: () => undefined });
      }
    }, CALL_EVERY_MS);
  }

  /** The share of users who are degraded on a key, from 0 to 100, by the instances' own decisions. */
  degradedShare(key: string): number {
    const answers = this.instances.flatMap((instance) =>
      Array.from({ length: USERS }, (_, user) => instance.isDegraded(key, { userId: `user-${user}` })),
    );
    return (100 * answers.filter(Boolean).length) / answers.length;
  }

  async close(): Promise<void> {
    clearInterval(this.traffic);
    await Promise.all(this.instances.map((instance) => instance.close()));
  }

  private async dependency(key: string): Promise<void> {
    await sleep(10 + (this.calls % 30));
    if (this.failing.has(key)) throw new Error(`${key} is down`);
  }
}

export interface FleetSetup {
  size?: number;
  keys?: string[];
  /** The rules in each instance's code. */
  inCode?: (index: number) => Record<string, Rule>;
}

export async function startFleet(
  server: TestServer,
  env: string,
  service: string,
  { size = 3, keys = [], inCode }: FleetSetup = {},
): Promise<Fleet> {
  const token = await server.sdkToken(service, env);
  const logger = { info() {}, warn() {} };
  const instances = Array.from(
    { length: size },
    (_, at) =>
      new Spillway({
        url: server.url,
        token,
        service,
        instance: `${service}-${at + 1}`,
        cacheDir: false,
        logger,
        defaults: { rules: inCode?.(at) },
      }),
  );
  await until('the instances to connect', () => instances.every((instance) => instance.status().source === 'server'));
  return new Fleet(instances, keys);
}
