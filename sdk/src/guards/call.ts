import type { AcquireOptions, Attributes, Outcome } from '../engine/types.js';
import { attributeText } from './attributes.js';
import type { Claim } from './limits/active-limit.js';
import type { Spread } from './spread.js';

/** Which limits the caller can queue for. Only a caller that waits for everything will say how its call ended. */
export type WaitsFor = 'nothing' | 'rates' | 'everything';

/** What a guard keeps of one call while it runs. A call's holds form a list. */
export interface Hold {
  next: Hold | undefined;
  /** The outcome is known, though a call that timed out may still be running. */
  record?(outcome: Outcome, latencyMs: number, now: number): void;
  /** The call has stopped running. */
  release?(outcome: Outcome, latencyMs: number): void;
}

const NO_CLAIMS: readonly Claim[] = [];

/** One call that asks to be admitted, and what the guards note about it. */
export class Call {
  /** Let through a trigger's hold, to test the dependency. */
  isProbe = false;
  hasWaited = false;
  /** An attribute that a guard asked for, and that the call lacks. */
  missingAttribute: string | undefined = undefined;
  /** The limits that admitted it. */
  claims = NO_CLAIMS;
  /** What it left of the tightest rate limit. */
  remaining = Infinity;
  holds: Hold | undefined = undefined;
  private positions: Map<Spread, number> | undefined = undefined;

  constructor(
    readonly attributes: Attributes | undefined,
    readonly options: AcquireOptions,
    readonly waitsFor: WaitsFor,
    /** When it is being decided. */
    public now: number,
  ) {}

  /** False for a check such as `tryAcquire`, which can neither hold a slot nor be a breaker's probe. */
  get reportsOutcome(): boolean {
    return this.waitsFor === 'everything';
  }

  /** The attribute as text, or `''` if the call lacks it or no attribute is named. */
  attribute(name: string | undefined): string {
    if (name === undefined) return '';
    const value = attributeText(this.attributes, name);
    if (value === '') this.missingAttribute = name;
    return value;
  }

  /** The call's position from 0 to 100. It draws once, or a share would be applied to it each time it is checked. */
  positionIn(spread: Spread, draw = (): number => spread.next()): number {
    const positions = (this.positions ??= new Map<Spread, number>());
    const position = positions.get(spread) ?? draw();
    positions.set(spread, position);
    return position;
  }

  addHold(hold: Hold): void {
    hold.next = this.holds;
    this.holds = hold;
  }

  endWait(now: number): void {
    this.hasWaited = true;
    this.now = now;
  }
}
