export interface RedisDeadlines {
  /** The longest that a decision waits for Redis. */
  answerMs: number;
  /** The longest that `ready()` waits for the first connection. */
  readyMs: number;
}

/** Tests give longer deadlines under this key of the options, since a busy machine misses the real ones. */
export const REDIS_DEADLINES = Symbol.for('spillway.redisDeadlines');

export function redisDeadlinesIn(options: object): RedisDeadlines {
  return (options as { [REDIS_DEADLINES]?: RedisDeadlines })[REDIS_DEADLINES] ?? { answerMs: 75, readyMs: 2000 };
}
