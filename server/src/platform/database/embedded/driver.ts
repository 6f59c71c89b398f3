import { EventEmitter } from 'node:events';
import { Engine, type Result } from './engine.js';
import { lockFolder } from './folder-lock.js';
import { Turns, type Release } from './turns.js';
import { Vacuum } from './vacuum.js';

type Borrower = (error: null, connection: Loan, release: Release) => void;

/**
 * As much of a `pg` client as TypeORM uses. It holds the one connection from its first statement to its release, so
 * transactions never interleave. Every change is a transaction, and a transaction goes ahead of all single statements.
 */
class Loan extends EventEmitter {
  private turn: Promise<Release> | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly takeTurn: (isUrgent: boolean) => Promise<Release>,
  ) {
    super();
  }

  async query(sql: string, values?: unknown[]): Promise<Result> {
    await (this.turn ??= this.takeTurn(sql === 'START TRANSACTION'));
    return this.engine.query(sql, values);
  }

  release(): void {
    void this.turn?.then((release) => release());
  }
}

/** Opens the embedded database and gives TypeORM's `driver` for it. */
export async function openEmbeddedDriver(dataDir: string): Promise<{ Pool: unknown }> {
  const unlock = lockFolder(dataDir);
  const engine = await Engine.start(dataDir).catch((error: unknown) => {
    unlock();
    throw error;
  });
  const turns = new Turns();
  const vacuum = new Vacuum(engine, turns);
  vacuum.start();

  const takeTurn = (isUrgent: boolean): Promise<Release> => {
    if (isUrgent) vacuum.giveWay();
    return turns.take({ isUrgent });
  };

  class Pool extends EventEmitter {
    connect(borrow: Borrower): void {
      const loan = new Loan(engine, takeTurn);
      borrow(null, loan, () => loan.release());
    }

    end(done: () => void): void {
      vacuum.stop();
      void turns.take({ isUrgent: false }).then(async () => {
        await engine.close();
        unlock();
        done();
      });
    }
  }
  return { Pool };
}
