// PGlite blocks the thread that runs a query, so it gets a thread of its own and never delays a push.
import { parentPort, workerData } from 'node:worker_threads';
import { messages, protocol } from '@electric-sql/pglite';
import { openSyncedPglite } from './synced-pglite.js';
import { CHECKPOINT_AFTER_BYTES, isCheckpointDue } from './wal.js';

/** Each array is one number in memory that both threads share, since a running statement hears no message. */
export interface WorkerSetup {
  folder: string;
  /** Rises while a statement makes progress. */
  fileAccesses: Int32Array;
  /** Not 0 when a statement that can be cancelled should be. */
  cancelWanted: Int32Array;
}

export type WorkerRequest = { sql: string; values: (string | null)[]; isCancellable: boolean } | 'close';

/** Values stay in PostgreSQL's text form, for `pg`'s own parsers to read. */
export interface TextResult {
  /** Such as `UPDATE 3`. */
  tag: string;
  fields: { name: string; dataTypeID: number }[];
  rows: (string | null)[][];
}

export type WorkerReply = { result: TextResult } | { error: { message: string; code?: string; constraint?: string } };
export type WorkerMessage = WorkerReply | 'ready' | { fatal: string };

const { folder, fileAccesses, cancelWanted } = workerData as WorkerSetup;
const { serialize } = protocol;
const send = (message: WorkerMessage): void => parentPort?.postMessage(message);

let walBytes = 0;
let checkpointedAt = performance.now();
let mayCancel = false;

/** Ends this thread at once, even from inside a statement. */
function die(cause: unknown): never {
  send({ fatal: typeof cause === 'string' ? cause : ((cause as Partial<Error>).message ?? 'the engine failed') });
  process.exit(1);
}

function onFileAccess(walBytesWritten: number, cancel: () => void): void {
  Atomics.add(fileAccesses, 0, 1);
  walBytes += walBytesWritten;
  if (!mayCancel || (Atomics.load(cancelWanted, 0) === 0 && walBytes < CHECKPOINT_AFTER_BYTES)) return;
  mayCancel = false;
  cancel();
}

const database = await openSyncedPglite(folder, { onFileAccess, onFatal: die }).catch(die);

async function run(sql: string, values: (string | null)[]): Promise<TextResult> {
  const steps =
    values.length === 0
      ? [serialize.query(sql)]
      : [
          serialize.parse({ text: sql }),
          serialize.bind({ values }),
          serialize.describe({ type: 'P' }),
          serialize.execute({}),
        ];
  const result: TextResult = { tag: '', fields: [], rows: [] };
  try {
    for (const step of steps) {
      for (const message of (await database.execProtocol(step, { syncToFs: false })).messages) {
        if (message instanceof messages.DataRowMessage) result.rows.push(message.fields);
        else if (message instanceof messages.CommandCompleteMessage) result.tag = message.text;
        else if (message instanceof messages.RowDescriptionMessage)
          Object.assign(result, { fields: message.fields, rows: [] });
      }
    }
  } finally {
    if (values.length > 0) await database.execProtocol(serialize.sync(), { syncToFs: false });
  }
  // PGlite swallows what its engine throws, and then the statement has neither an end nor an error.
  if (result.tag === '') throw new Error('the engine broke off a statement');
  return result;
}

/** A failure here is fatal: it would undo the caller's transaction unseen, and leave the log without a limit. */
async function checkpointIfDue(): Promise<void> {
  if (!isCheckpointDue({ walBytes, elapsedMs: performance.now() - checkpointedAt }, database.isInTransaction())) return;
  await run('CHECKPOINT', []);
  walBytes = 0;
  checkpointedAt = performance.now();
}

async function answer(request: WorkerRequest): Promise<void> {
  if (request === 'close') {
    await database.close();
    process.exit(0);
  }
  mayCancel = request.isCancellable;
  const reply: WorkerReply = await run(request.sql, request.values).then(
    (result) => ({ result }),
    (error: unknown) => {
      // Anything but an SQL error means that the engine itself has failed, and must not be asked again.
      if (!(error instanceof messages.DatabaseError) || error.severity !== 'ERROR') throw error;
      return { error: { message: error.message, code: error.code, constraint: error.constraint } };
    },
  );
  mayCancel = false;
  send(reply);
  // A transaction that has failed takes no statement but its rollback.
  if ('result' in reply || request.isCancellable) await checkpointIfDue();
}

let answered = Promise.resolve();
parentPort?.on('message', (request: WorkerRequest) => {
  answered = answered.then(() => answer(request)).catch(die);
});
send('ready');
