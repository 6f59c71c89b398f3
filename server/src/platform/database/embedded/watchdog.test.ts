import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { watchForStall } from './watchdog.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('lets a statement take any time while it makes progress, and reports a minute with none', () => {
  let progress = 0;
  const onStall = vi.fn();
  watchForStall(() => progress, onStall);
  for (; progress < 10; progress++) vi.advanceTimersByTime(50_000);
  expect(onStall).not.toHaveBeenCalled();
  vi.advanceTimersByTime(61_000);
  expect(onStall).toHaveBeenCalledExactlyOnceWith(60);
});
