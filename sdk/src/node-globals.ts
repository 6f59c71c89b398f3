// The build puts these in place of the globals of the same names, since Jest's jsdom environment has a browser's.
// Each timer function is looked up on every call, so that a test's fake timers still drive the SDK.
import { setImmediate as nodeImmediate } from 'node:timers';

export { TextDecoder, TextEncoder } from 'node:util';

/** A browser's timer is a number. It cannot keep a process alive, so `ref` and `unref` have nothing to do. */
function asNodeTimer(timer: NodeJS.Timeout | number): unknown {
  if (typeof timer !== 'number') return timer;
  const handle = { ref: () => handle, unref: () => handle, refresh: () => handle, [Symbol.toPrimitive]: () => timer };
  return handle;
}

/** Under another name, or the build would replace `globalThis.setTimeout` here too. */
const host = globalThis;

type TimerArguments = Parameters<typeof globalThis.setTimeout>;

export const setTimeout = (...args: TimerArguments): unknown => asNodeTimer(host.setTimeout(...args));

export const setInterval = (...args: TimerArguments): unknown => asNodeTimer(host.setInterval(...args));

export const setImmediate = (...args: Parameters<typeof nodeImmediate>): NodeJS.Immediate =>
  ('setImmediate' in host ? host.setImmediate : nodeImmediate)(...args);
