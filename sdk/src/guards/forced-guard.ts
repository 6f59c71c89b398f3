import type { RefusalReason } from '../engine/types.js';
import { denial, type Denial, type Finding, type Guard, type GuardHost } from './guard.js';

const RETRY_AFTER_MS = 1000;

/** Refuses every call, for an app's tests. */
export class ForcedGuard implements Guard {
  private reason: RefusalReason = 'degraded';

  constructor(private readonly key: GuardHost) {}

  static isNeeded({ forced }: GuardHost): boolean {
    return forced !== undefined;
  }

  configure(): void {
    this.reason = this.key.forced ?? this.reason;
  }

  check(): Denial {
    return denial(this.reason, this.reason === 'degraded' ? 0 : RETRY_AFTER_MS);
  }

  explain(): Finding[] {
    const { reason } = this;
    return [{ guard: 'forced', verdict: 'refuse', shadow: false, why: `a test forces it ${reason}`, reason }];
  }
}
