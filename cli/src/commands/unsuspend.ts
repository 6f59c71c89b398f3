import { switchesApi } from '@spillway/contract';
import type { Command } from 'commander';
import { addExamples } from '../options.js';
import { type ActionOptions, addAction } from '../remote/action.js';
import { actOnKey } from '../remote/key-action.js';
import { type Target, targetArgument } from '../remote/values.js';

export function define(command: Command): void {
  command.addArgument(targetArgument()).option('--limit <name>', 'only the suspension of this limit');
  addExamples(addAction(command), ['unsuspend shop/checkout --reason "the limit is mended"']);
  command.action((target: Target, options: ActionOptions & { limit?: string }) => {
    const body = { reason: options.reason, limit: options.limit };
    return actOnKey(target, options, (call, path) => call(switchesApi.unsuspend, { ...path, body }));
  });
}
