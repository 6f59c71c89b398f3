// Moves this process's wall clock by the milliseconds in a file. The monotonic clock and the uptime stay true.
import { readFileSync } from 'node:fs';

const RealDate = Date;
let aheadMs = 0;
const read = () => void (aheadMs = Number(readFileSync(process.env.TEST_CLOCK_FILE, 'utf8')));
read();
setInterval(read, 50).unref();

const now = () => RealDate.now() + aheadMs;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, name) => (name === 'now' ? now : target[name]),
});
