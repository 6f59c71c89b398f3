import { Socket } from 'node:net';
import pg from 'pg';
import type { DataSource } from 'typeorm';
import type { PostgresDriver } from 'typeorm/driver/postgres/PostgresDriver.js';
import { DatabaseUnreachable } from './outage.js';
import type { Encryption, Route } from './ssl-mode.js';

/** A server gives up on a connection that says nothing for this long, as a frozen database or a cut link does. */
const LONGEST_SILENCE_MS = 15_000;
const CONNECT_PATIENCE_MS = 5000;

/** Not `pg`'s query timeout, which hands the connection back to the pool with its transaction still open. */
function impatientSocket(): Socket {
  const socket = new Socket();
  return socket.setTimeout(LONGEST_SILENCE_MS, () => socket.destroy());
}

/**
 * The transaction timeout frees an environment's lock from a node that stalls in the middle of a write. It is set
 * after connecting, since PgBouncer refuses it as a start-up parameter.
 */
export const SERVING = {
  stream: impatientSocket,
  onConnect: (client: pg.ClientBase) => client.query(`SET idle_in_transaction_session_timeout = '10s'`),
};

const HAS_NO_TLS = /does not support SSL/;

/** Whether the server answered, and refused the encryption or the lack of it. 28000 is a refusal by pg_hba.conf. */
function refusesEncryption({ code, message }: NodeJS.ErrnoException): boolean {
  return code === '28000' || /SSL|certificate/i.test(message);
}

/** A pool that tries each encryption that `sslmode` allows, and keeps to the one that the server last took. */
class NegotiatingPool {
  private readonly pool: pg.Pool;
  private readonly route: Route;

  constructor({ route, ...options }: pg.PoolConfig & { route: Route }) {
    this.route = route;
    this.pool = new pg.Pool({ ...options, connectionString: route.connectionString, ssl: route.encryptions[0] });
  }

  get clientConfig(): pg.ClientConfig {
    return { connectionString: this.route.connectionString, ssl: this.pool.options.ssl };
  }

  on(event: 'error', listener: (error: Error) => void): void {
    this.pool.on(event, listener);
  }

  connect(borrow: (error: Error | null, client?: pg.PoolClient, release?: (error?: Error) => void) => void): void {
    this.negotiate().then(
      (client) => borrow(null, client, (error) => client.release(error)),
      (cause: unknown) => borrow(new DatabaseUnreachable(cause as Error)),
    );
  }

  end(done: () => void): void {
    this.pool.end(done);
  }

  private async negotiate(): Promise<pg.PoolClient> {
    const tried = this.pool.options.ssl as Encryption;
    const other = this.route.encryptions.find((encryption) => encryption !== tried);
    return this.pool.connect().catch((first: unknown) => {
      if (other === undefined || !refusesEncryption(first as Error)) throw first;
      this.pool.options.ssl = other;
      return this.pool.connect().catch((second: unknown) => {
        this.pool.options.ssl = tried;
        throw HAS_NO_TLS.test((first as Error).message) ? second : first;
      });
    });
  }
}

/** TypeORM's options for PostgreSQL. */
export function postgresOptions(route: Route, poolOptions: object): object {
  return { driver: { Pool: NegotiatingPool }, connectTimeoutMS: CONNECT_PATIENCE_MS, extra: { ...poolOptions, route } };
}

export function isEmbedded(database: DataSource): boolean {
  return !((database.driver as PostgresDriver).master instanceof NegotiatingPool);
}

/** For a connection outside the pool, to be made as the pool makes its own. */
export function clientConfigOf(database: DataSource): pg.ClientConfig {
  return ((database.driver as PostgresDriver).master as NegotiatingPool).clientConfig;
}
