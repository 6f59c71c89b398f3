import { AsyncLocalStorage } from 'node:async_hooks';
import { cohortPosition, cohortSeed, type Compiled, type KeyEntry } from '@spillway/contract';
import { Spread } from './spread.js';

/** Paces the calls that pass a trigger's hold. */
class Trickle {
  perMs = 0;
  /** A random start, or a whole fleet would probe in the same instant. */
  private credit = Math.random();

  constructor(private creditedAt: number) {}

  claim(now: number): boolean {
    // Up to a second's worth is kept, so that uneven traffic still fills the trigger's sample.
    this.credit = Math.min(1 + this.perMs * 1000, this.credit + (now - this.creditedAt) * this.perMs);
    this.creditedAt = now;
    if (this.credit < 1) return false;
    this.credit--;
    return true;
  }
}

interface Probes {
  abovePercent: number;
  call: Trickle;
  /** Apart from `call`, or asking `isDegraded` before each `run` would use up the probes that `run` needs. */
  check: Trickle;
}

/** Decides which calls a hold degrades, and which of those go through as a trigger's probes. */
export class DegradeSwitch {
  percent = 0;
  by: string | undefined = undefined;
  shadow = false;
  probes: Probes | undefined = undefined;

  private readonly seed: number;
  private readonly spread = new Spread();
  /** The position that a check drew, for the call that follows it. A second draw would apply the share twice. */
  private readonly checked = new AsyncLocalStorage<{ position: number | undefined }>();

  constructor(key: string) {
    this.seed = cohortSeed(key);
  }

  /** `share` is this instance's part of the fleet. */
  configure(
    { percent, probes }: Pick<KeyEntry, 'percent' | 'probes'>,
    share: number,
    now: number,
    degrade?: Compiled<'degrade'>,
  ): void {
    this.percent = percent;
    this.by = degrade?.by;
    this.shadow = degrade?.mode === 'shadow';
    if (probes === undefined || probes.perSecond === 0) {
      this.probes = undefined;
      return;
    }
    const { call, check } = this.probes ?? { call: new Trickle(now), check: new Trickle(now) };
    call.perMs = check.perMs = (probes.perSecond * share) / 1000;
    this.probes = { abovePercent: probes.abovePercent, call, check };
  }

  /** A call is degraded while its position is below `percent`. With no value it takes the next of an even spread. */
  positionOf(value: string): number {
    return value === '' ? this.spread.next() : cohortPosition(this.seed, value);
  }

  /** The position of a call that is being decided. Undefined while nothing is degraded. */
  place(value: string, purpose: 'call' | 'check'): number | undefined {
    if (this.percent === 0) return undefined;
    if (value !== '' || this.percent === 100) return this.positionOf(value);
    const checked = purpose === 'call' ? this.checked.getStore() : undefined;
    const position = checked?.position ?? this.spread.next();
    if (checked !== undefined) checked.position = undefined;
    if (purpose === 'check') this.checked.enterWith({ position });
    return position;
  }

  /** Following async context slows every promise in the process, so it lasts only as long as a partial hold. */
  forgetChecks(): void {
    this.checked.disable();
  }

  decide(position: number, purpose: 'call' | 'check'): 'pass' | 'probe' | 'degrade' {
    if (position >= this.percent) return 'pass';
    const { probes } = this;
    if (probes === undefined || this.shadow || position < probes.abovePercent) return 'degrade';
    return probes[purpose].claim(performance.now()) ? 'probe' : 'degrade';
  }
}
