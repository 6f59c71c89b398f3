import { Injectable } from '@nestjs/common';
import { suggest, type Environment } from '@spillway/contract';
import { DataSource, type EntityManager } from 'typeorm';
import type { ServiceHead } from '../../model/service-head.js';
import type { ServiceRef } from '../../platform/actor.js';
import { serverDate } from '../../platform/clock/server-time.js';
import { notFound } from '../../platform/http/problem.js';
import { EnvironmentRow } from './environment-row.js';

export function didYouMean(name: string, known: Iterable<string>): string {
  const near = suggest(name, known);
  return near === undefined ? '' : `. Did you mean ${near}?`;
}

function readHeads(
  manager: EntityManager,
  { env, service }: Partial<ServiceRef>,
  evenRemoved = false,
): Promise<ServiceHead[]> {
  return manager.query(
    `SELECT env, name AS service, epoch::float8, revision, changed_at AS "changedAt" FROM services, install
     WHERE ($1::text IS NULL OR env = $1) AND ($2::text IS NULL OR name = $2) AND ($3 OR NOT removed) ORDER BY name`,
    [env, service, evenRemoved],
  );
}

/** Which environments and services exist. */
@Injectable()
export class Catalog {
  /** Environments are never deleted, so one that has been seen need not be looked up again. */
  private readonly seen = new Set<string>();

  constructor(private readonly database: DataSource) {}

  environments(): Promise<Environment[]> {
    return this.database.manager.find(EnvironmentRow, { order: { name: 'ASC' } });
  }

  async requireEnvironment(env: string): Promise<void> {
    if (this.seen.has(env)) return;
    for (const { name } of await this.environments()) this.seen.add(name);
    if (!this.seen.has(env)) throw notFound(`There is no environment named ${env}${didYouMean(env, this.seen)}`);
  }

  services(env?: string): Promise<ServiceHead[]> {
    return readHeads(this.database.manager, { env });
  }

  /** Removed services too, for those who hold a snapshot of one and must see it emptied. */
  everyHead(): Promise<ServiceHead[]> {
    return readHeads(this.database.manager, {}, true);
  }

  async requireService(
    { env, service }: ServiceRef,
    manager = this.database.manager,
    { evenRemoved = false } = {},
  ): Promise<ServiceHead> {
    const [head] = await readHeads(manager, { env, service }, evenRemoved);
    if (head === undefined) throw notFound(`There is no service named ${service} in ${env}`);
    return head;
  }

  /** A removed service comes back at a new revision, since it missed its environment's changes in between. */
  async ensureService({ env, service }: ServiceRef, manager = this.database.manager): Promise<void> {
    await manager.query(
      `INSERT INTO services (env, name, changed_at) VALUES ($1, $2, $3) ON CONFLICT (env, name)
       DO UPDATE SET removed = false, revision = services.revision + 1, changed_at = $3 WHERE services.removed`,
      [env, service, serverDate()],
    );
  }
}
