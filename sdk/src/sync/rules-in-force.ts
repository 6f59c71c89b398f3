import { compareSnapshots, quote, suggest, type Snapshot, type Standing } from '@spillway/contract';
import { checkSnapshot, nameOf } from './check-snapshot.js';
import { describeError } from './describe-error.js';
import type { Notices } from './notices.js';
import { layOver, NO_OVERRIDES, type Overrides } from './overrides.js';
import type { Source, SyncHost } from './types.js';

const NOTHING: Snapshot = { epoch: 0, revision: 0, hash: '', env: '', service: '', keys: [], settings: [] };
const NEW_EPOCH = 'If the database was restored from a backup, check the switches, then run spillway new-epoch';

/** Which snapshot this instance obeys, and why it did not take a later one. */
export class RulesInForce {
  source: Source = 'defaults';
  snapshot?: Snapshot;
  refused: Standing['refused'];
  overridden: ReadonlySet<string> = new Set();
  private overrides = NO_OVERRIDES;
  /** Whether the snapshot is known to be from this server's history. If not, any from the server replaces it. */
  private trusted = false;
  /** Whether the server has shown, on this connection, that it has the snapshot. */
  private confirmed = false;

  constructor(
    private readonly host: SyncHost,
    private readonly notices: Notices,
    private readonly expected: { env?: string; service?: string; instance: string },
  ) {}

  /** Starts on a snapshot from disk. Throws, with the reason, if it cannot be applied. */
  startFrom(snapshot: Snapshot, trusted: boolean): void {
    this.swap(snapshot, 'cache', this.overrides);
    this.trusted = trusted;
  }

  reconnected(): void {
    this.confirmed = false;
  }

  /** Takes what the server sent if it should, and says whether it did. */
  offer(input: unknown): boolean {
    const name = nameOf(input);
    const { refused } = this;
    if (name && refused?.hash === name.hash && refused.revision === name.revision && refused.epoch === name.epoch) {
      return false;
    }
    try {
      return this.consider(checkSnapshot(input, this.expected));
    } catch (error) {
      const reason = describeError(error).slice(0, 1000);
      this.refused = name && { ...name, reason };
      this.notices.set('refused', `Revision ${name?.revision ?? '?'} was refused; the last good rules stay: ${reason}`);
      return false;
    }
  }

  override(overrides: Overrides): void {
    try {
      this.swap(this.snapshot, this.source, overrides);
    } catch (error) {
      this.notices.set('override fault', `The override file could not be applied: ${describeError(error)}`);
    }
  }

  private consider(offered: Snapshot): boolean {
    const held = this.trusted ? this.snapshot : undefined;
    const order = held ? compareSnapshots(offered, held) : 1;
    if (order < 0) {
      // Behind what this connection already sent, it is only a push that came late.
      const behind = `The server offers an older revision than ${held?.revision ?? 0}, which stays in force`;
      if (!this.confirmed) this.notices.set('behind', `${behind}. ${NEW_EPOCH}.`);
      return false;
    }
    const isNew = order > 0 || offered.hash !== held?.hash;
    if (isNew) this.swap(offered, 'server', this.overrides);
    this.notices.clear('behind');
    this.notices.clear('refused');
    this.source = 'server';
    this.refused = undefined;
    this.trusted = this.confirmed = true;
    return isNew;
  }

  private swap(snapshot: Snapshot | undefined, source: Source, overrides: Overrides): void {
    const laid = layOver(snapshot ?? NOTHING, overrides, this.host.defaultRules, this.expected.instance);
    const before = {
      snapshot: this.snapshot,
      source: this.source,
      overrides: this.overrides,
      overridden: this.overridden,
    };
    // Set first, because the host's listeners may ask for the status while it applies.
    Object.assign(this, { snapshot, source, overrides, overridden: laid.overridden });
    try {
      const result = this.host.apply(laid.snapshot, source);
      if (!result.ok) throw new Error(result.reason);
    } catch (error) {
      Object.assign(this, before);
      throw error;
    }
    this.noteUnknownOverride();
  }

  private noteUnknownOverride(): void {
    if (this.overrides.keys.size === 0) return void this.notices.clear('override key');
    const known = new Set([...this.host.defaultRules.keys(), ...(this.snapshot?.keys ?? []).map(({ key }) => key)]);
    const unknown = [...this.overrides.keys.keys()].find((key) => !known.has(key));
    if (unknown === undefined) return void this.notices.clear('override key');
    const near = suggest(unknown, known);
    const hint = near === undefined ? '.' : `: did you mean ${quote(near)}?`;
    this.notices.set('override key', `The override file names ${quote(unknown)}, which has no rule${hint}`);
  }
}
