import type { Rule } from '@spillway/contract';
import type { Kind } from './document.js';

export const RULE: Kind<Rule> = { name: 'rule', role: 'editor', delivered: true, revive: (rule) => rule };

/** A rule with nothing in it guards nothing, so an operator may create one to hold a key, and needs no approval. */
export const BLANK_RULE: Kind<Record<string, never>> = { name: RULE.name, role: 'operator', delivered: true };
