import type { Kind } from './document.js';

/** A digest of each of a service's definitions as the last apply left it, under `kind/key`. */
export type Baseline = Record<string, string>;

export const BASELINE: Kind<Baseline> = { name: 'baseline', role: 'editor', delivered: false, bookkeeping: true };
