import { describeWrongWord } from '@spillway/contract';
import type { SpillwayEvents } from '../engine/types.js';
import { contain, type SafeLogger } from './logger.js';

type Listener<Name extends keyof SpillwayEvents> = (event: SpillwayEvents[Name]) => unknown;

/** Unlike with `EventEmitter`, a listener that throws stops neither the other listeners nor the current call. */
export class Events {
  /** Replaced and never changed, so that a listener may leave while it is being called. */
  readonly listeners: { [Name in keyof SpillwayEvents]: readonly Listener<Name>[] } = {
    status: [],
    change: [],
    breaker: [],
    call: [],
  };

  constructor(private readonly logger: SafeLogger) {}

  on<Name extends keyof SpillwayEvents>(name: Name, listener: Listener<Name>): void {
    if (!Object.hasOwn(this.listeners, name)) {
      throw new TypeError(`Spillway's event ${describeWrongWord(name, Object.keys(this.listeners))}`);
    }
    this.replace(name, [...this.listeners[name], listener]);
  }

  off<Name extends keyof SpillwayEvents>(name: Name, listener: Listener<Name>): void {
    this.replace(
      name,
      this.listeners[name].filter((each) => each !== listener),
    );
  }

  emit<Name extends keyof SpillwayEvents>(name: Name, event: SpillwayEvents[Name]): void {
    for (const listener of this.listeners[name]) this.tell(name, () => listener(event));
  }

  /** Calls one listener, and logs what it throws or rejects with. */
  tell(name: keyof SpillwayEvents, callListener: () => unknown): void {
    contain(callListener, (error) => this.logger.warnOnce(`A listener for ${name} threw`, error));
  }

  private replace<Name extends keyof SpillwayEvents>(name: Name, listeners: readonly Listener<Name>[]): void {
    Object.assign(this.listeners, { [name]: listeners });
  }
}
