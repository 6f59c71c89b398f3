import type { Rule } from '@spillway/contract';
import type { Kind } from './document.js';

export const RULE: Kind<Rule> = { name: 'rule', role: 'editor', delivered: true, revive: (rule) => rule };
