// Picks what an instance runs on until the server answers: its cache, or a snapshot mounted with the app.
import { readFileSync } from 'node:fs';
import { compareSnapshots, describeRounded, measureJson, type Snapshot } from '@spillway/contract';
import { checkSnapshot } from './check-snapshot.js';
import { describeError } from './describe-error.js';
import type { DiskCache } from './disk-cache.js';
import type { Connection } from './options.js';
import type { RulesInForce } from './rules-in-force.js';
import { decodeText } from './text-file.js';
import type { SyncLogger } from './types.js';

/** A snapshot file may have been edited by hand. */
function readJsonFile(path: string): unknown {
  const text = decodeText(readFileSync(path));
  const [rounded] = measureJson(text).rounded;
  if (rounded) throw new Error(describeRounded(rounded.written));
  return JSON.parse(text);
}

interface Start {
  origin: string;
  snapshot: Snapshot;
  /** Known to be from the history of the server that this instance will reach. */
  trusted: boolean;
}

function outranks(mounted: Snapshot, cached: Snapshot): boolean {
  return mounted.env === cached.env && mounted.service === cached.service && compareSnapshots(mounted, cached) > 0;
}

/** Applies the newer of the two that can be applied. Returns the last known fleet size. */
export function startFromDisk(
  rules: RulesInForce,
  connection: Connection,
  cache: DiskCache | undefined,
  logger: SyncLogger,
): number {
  const attempt = <Result>(origin: string, step: () => Result): Result | undefined => {
    try {
      return step();
    } catch (error) {
      logger.warn(`${origin} was ignored: ${describeError(error)}`);
      return undefined;
    }
  };
  const starts: Start[] = [];

  const cached = attempt('The cache', () => {
    const file = cache?.read();
    return file && { ...file, snapshot: checkSnapshot(file.snapshot, connection) };
  });
  if (cached) {
    // The same token at another address may be a copy of the install, with a history of its own.
    const trusted = cached.urls.some((url) => connection.urls.includes(url));
    starts.push({ origin: 'The cache', snapshot: cached.snapshot, trusted });
  }

  const { snapshotFile } = connection;
  if (snapshotFile !== undefined) {
    const origin = `The snapshot file ${snapshotFile}`;
    const snapshot = attempt(origin, () => checkSnapshot(readJsonFile(snapshotFile), connection));
    if (snapshot)
      starts[cached && outranks(snapshot, cached.snapshot) ? 'unshift' : 'push']({ origin, snapshot, trusted: false });
  }

  for (const { origin, snapshot, trusted } of starts) {
    if (!rules.snapshot) attempt(origin, () => rules.startFrom(snapshot, trusted));
  }
  return cached?.instances ?? 1;
}
