import { Injectable, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { DataSource } from 'typeorm';
import { Bus, type BusTopic } from '../../../platform/cluster/bus.js';
import { Config } from '../../../platform/config.js';
import { Ticker } from '../../../platform/ticker.js';
import { INSTALL_ADMIN } from '../grants.js';
import { PersonRow, SessionRow, TokenRow } from '../rows.js';
import { digest } from '../secrets.js';
import { credentialsOf, type Credential } from './credential.js';

/** The id of SPILLWAY_ADMIN_TOKEN, which is not stored. */
export const ADMIN_TOKEN_ID = 'admin-token';

const POLL_EVERY_MS = 1000;
const WORK = 'read who has access';

function adminCredentials(token: string | undefined): Credential[] {
  if (token === undefined) return [];
  const actor = { kind: 'token' as const, id: ADMIN_TOKEN_ID, name: 'admin token', grants: [INSTALL_ADMIN] };
  return [{ hash: digest(token), actor, expiresAt: Infinity }];
}

/** This node's copy of every credential, so that checking one needs no query and works while the database is down. */
@Injectable()
export class Roster implements OnModuleInit {
  private byHash = new Map<string, Credential>();
  private stamp: string | undefined;
  private nextRead: Promise<void> | undefined;
  private readonly inTurn = pLimit(1);
  private readonly listeners: (() => void)[] = [];
  private readonly changes: BusTopic<null>;

  constructor(
    private readonly config: Config,
    private readonly database: DataSource,
    private readonly ticker: Ticker,
    bus: Bus,
  ) {
    this.changes = bus.topic('access');
  }

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.changes.subscribe(() => this.refresh());
    this.ticker.every(WORK, POLL_EVERY_MS, () => this.refresh());
  }

  get(hash: string): Credential | undefined {
    return this.byHash.get(hash);
  }

  /** Looks in the database before it says no, since another node may have made the credential a moment ago. */
  async find(hash: string): Promise<Credential | undefined> {
    if (!this.byHash.has(hash)) await this.refresh();
    return this.get(hash);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Resolves once this node obeys a change that it has just committed. */
  async announceChange(): Promise<void> {
    this.changes.publish(null);
    await this.ticker.once(WORK, () => this.refresh());
  }

  /** Callers share one read that starts after they all asked, so a flood of bad tokens takes one query at a time. */
  private refresh(): Promise<void> {
    return (this.nextRead ??= this.inTurn(() => {
      this.nextRead = undefined;
      return this.read();
    }));
  }

  private async read(): Promise<void> {
    const [{ stamp }] = await this.database.query<[{ stamp: string }]>('SELECT stamp FROM access_stamp');
    if (stamp === this.stamp) return;
    const rows = await this.database.transaction('REPEATABLE READ', async (manager) => ({
      people: await manager.find(PersonRow),
      sessions: await manager.find(SessionRow),
      tokens: await manager.find(TokenRow),
    }));
    const credentials = [...credentialsOf(rows), ...adminCredentials(this.config.server.SPILLWAY_ADMIN_TOKEN)];
    this.byHash = new Map(credentials.map((credential) => [credential.hash, credential]));
    this.stamp = stamp;
    for (const listener of this.listeners) listener();
  }
}
