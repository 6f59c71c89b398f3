import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import pg from 'pg';
import { embeddedFolder, explainFailure } from './disk.js';
import { watchForStall } from './watchdog.js';
import type { TextResult, WorkerMessage, WorkerReply, WorkerRequest, WorkerSetup } from './worker.js';

export type Result = Pick<pg.QueryResult, 'command' | 'rowCount' | 'rows'>;

const { prepareValue } = (pg as unknown as { utils: { prepareValue: (value: unknown) => string | Buffer | null } })
  .utils;
const parserOf = pg.types.getTypeParser as (type: number) => (text: string) => unknown;

function toText(value: unknown): string | null {
  const prepared = prepareValue(value);
  return Buffer.isBuffer(prepared) ? `\\x${prepared.toString('hex')}` : prepared;
}

function toResult({ tag, fields, rows }: TextResult): Result {
  const columns = fields.map(({ name, dataTypeID }) => ({ name, parse: parserOf(dataTypeID) }));
  const words = tag.split(' ');
  const toRow = (texts: (string | null)[]): Record<string, unknown> =>
    Object.fromEntries(columns.map(({ name, parse }, at) => [name, texts[at] == null ? null : parse(texts[at])]));
  return { command: words[0] ?? '', rowCount: Number(words.at(-1)) || 0, rows: rows.map(toRow) };
}

const sharedNumber = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));

/** The thread that runs PGlite. It converts values as `pg` does, so that both databases give the same types. */
export class Engine {
  private readonly inTurn = pLimit(1);
  private isClosing = false;

  private constructor(
    private readonly dataDir: string,
    private readonly worker: Worker,
    private readonly shared: WorkerSetup,
  ) {
    worker.on('error', (error) => this.fail(error.message));
    worker.on('message', (message: WorkerMessage) => {
      if (typeof message === 'object' && 'fatal' in message) this.fail(message.fatal);
    });
    worker.on('exit', () => {
      if (!this.isClosing) this.fail('its thread has ended');
    });
  }

  static async start(dataDir: string): Promise<Engine> {
    const shared = { folder: embeddedFolder(dataDir), fileAccesses: sharedNumber(), cancelWanted: sharedNumber() };
    const worker = new Worker(new URL('./worker.js', import.meta.url), { workerData: shared });
    const [first] = (await once(worker, 'message')) as ['ready' | { fatal: string }];
    if (first !== 'ready') throw new Error(first.fatal);
    return new Engine(dataDir, worker, shared);
  }

  /** A statement that `isCancellable` also fails with 57014 when the log needs a checkpoint. */
  query(sql: string, values: unknown[] = [], { isCancellable = false } = {}): Promise<Result> {
    return this.inTurn(async () => {
      this.worker.postMessage({ sql, values: values.map(toText), isCancellable } satisfies WorkerRequest);
      const stopWatching = watchForStall(
        () => Atomics.load(this.shared.fileAccesses, 0),
        (seconds) => this.fail(`a statement has made no progress for ${seconds} s`),
      );
      const [reply] = (await once(this.worker, 'message').finally(stopWatching)) as [WorkerReply];
      if ('error' in reply) throw Object.assign(new Error(reply.error.message), reply.error);
      return toResult(reply.result);
    });
  }

  /** While this is set, a statement that `isCancellable` fails with 57014 once it touches a file. */
  wantCancel(isWanted: boolean): void {
    Atomics.store(this.shared.cancelWanted, 0, Number(isWanted));
  }

  async close(): Promise<void> {
    this.isClosing = true;
    this.worker.postMessage('close' satisfies WorkerRequest);
    await once(this.worker, 'exit');
  }

  /** A server whose embedded database has died cannot work. It exits, so that its supervisor starts a new one. */
  private fail(failure: string): never {
    console.error(`The database has stopped: ${explainFailure(this.dataDir, failure)}`);
    process.exit(1);
  }
}
