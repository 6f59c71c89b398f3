import type { CompiledLimit, FleetMode } from '@spillway/contract';
import type { AcquireOptions } from '../../engine/types.js';
import type { Clock } from '../../guards/time/clock.js';
import { FleetLimiter } from '../fleet-limiter.js';
import type { RedisStore, Runner } from './store.js';

/**
 * A limit on Redis, and what happens when Redis fails it. The local limiter counts this instance's calls all along, so
 * that when it takes over, at an equal share, it does not start with a fresh quota.
 */
export abstract class RedisLimiter<Definition extends CompiledLimit = CompiledLimit> extends FleetLimiter<Definition> {
  protected onRedis: boolean;
  /** The key on which a call failed. In a cluster, its node is the one to watch. */
  private failedKey?: string;
  private probing = false;

  constructor(
    key: string,
    limit: Definition,
    clock: Clock,
    protected readonly store: RedisStore,
  ) {
    super(key, limit, clock);
    this.onRedis = store.usable;
  }

  /** Returns to Redis whatever this instance holds and does not use. */
  abstract giveBack(): void;

  override mode(): FleetMode {
    return this.onRedis ? 'redis' : 'fallback';
  }

  override tick(now: number): void {
    if (this.onRedis && this.store.usable) this.upkeep(now);
    else this.fail(this.failedKey);
  }

  wake(): void {
    if (this.onRedis) return;
    if (this.failedKey === undefined && this.store.usable) this.move(true);
    else void this.probe();
  }

  override close(): void {
    super.close();
    this.giveBack();
  }

  protected abstract upkeep(now: number): void;

  protected override localShare(): number {
    return this.onRedis ? 1 : super.localShare();
  }

  /** Runs the script on one value's key. If Redis fails, the answer is undefined and the limit is on its fallback. */
  protected runnerFor(value: string): Runner {
    const key = this.redisKey(value);
    return async (args) => {
      const answer = this.onRedis ? await this.store.run(key, args) : undefined;
      if (!answer && this.onRedis) this.fail(key);
      return answer;
    };
  }

  /** Decides a call that was waiting for Redis when it failed. */
  protected async decideLocally(value: string, options: AcquireOptions): Promise<boolean> {
    const now = this.clock.now();
    const verdict = options.signal?.aborted ? 'refuse' : this.local.check(value, options, now);
    if (verdict === 'admit') super.take(value, options, now);
    return verdict === 'wait' ? super.wait(value, options, now) : verdict === 'admit';
  }

  private redisKey(value: string): string {
    const { key, limit } = this;
    return this.store.keyOf([key, limit.name, limit.algorithm, limit.by ?? ''], value);
  }

  private fail(key: string | undefined): void {
    this.failedKey = key;
    this.move(false);
    void this.probe();
  }

  private async probe(): Promise<void> {
    if (this.probing || this.closed) return;
    this.probing = true;
    const isWell = await this.store.probe(this.failedKey ?? this.redisKey(''));
    this.probing = false;
    if (isWell) this.move(true);
  }

  private move(onRedis: boolean): void {
    if (this.onRedis === onRedis) return;
    this.onRedis = onRedis;
    this.retuneLocal(this.clock.now());
  }
}
