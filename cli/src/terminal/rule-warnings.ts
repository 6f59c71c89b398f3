import type { RuleWarning } from '@spillway/contract';
import { colour, printable } from './output.js';

const NAMED_KEYS = 3;

export function describeWarning({ service, keys, text }: RuleWarning): string {
  const names = keys.slice(0, NAMED_KEYS).map((key) => `${service}/${key}`);
  const more = keys.length > NAMED_KEYS ? ` and ${keys.length - NAMED_KEYS} more` : '';
  return colour.yellow(printable(`! ${names.join(', ')}${more}: ${text}`));
}
