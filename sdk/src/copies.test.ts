import { expect, it, vi } from 'vitest';

async function loadCopy() {
  vi.resetModules();
  return import('./index.js');
}
const [one, other] = [await loadCopy(), await loadCopy()];

it("knows another copy's RejectedError, and nothing that only looks like one", () => {
  class Narrower extends one.RejectedError {}
  expect(other.RejectedError).not.toBe(one.RejectedError);
  expect(new other.RejectedError('points', 'open')).toBeInstanceOf(one.RejectedError);
  expect(new Narrower('points', 'open')).toBeInstanceOf(other.RejectedError);
  expect(new Narrower('points', 'open')).toBeInstanceOf(Narrower);
  expect(new one.RejectedError('points', 'open')).not.toBeInstanceOf(Narrower);
  for (const value of [null, 'open', Object.assign(new Error(), { name: 'RejectedError', reason: 'open' })]) {
    expect(value).not.toBeInstanceOf(one.RejectedError);
  }
});
