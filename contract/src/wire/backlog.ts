/** SDK to server: a `Backlog`, every few seconds from each worker that replays deferred work. */
export const BACKLOG_EVENT = 'backlog';

export const BACKLOG_BOUNDS = { deadLetters: 20, errorLength: 200 } as const;

export interface DeadLetter {
  id: string;
  attempts: number;
  error: string;
  /** Since it was deferred. */
  ageMs: number;
}

/** One key's deferred work. It holds no payload: those stay in the app's database. */
export interface Backlog {
  key: string;
  waiting: number;
  /** The age of the oldest item that is waiting; 0 if none is. */
  oldestMs: number;
  dead: number;
  /** Items of this key that have no known owner. No worker replays them until one claims them. */
  unclaimed?: number;
  /** The latest few. */
  deadLetters: DeadLetter[];
}
