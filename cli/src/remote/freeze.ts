import { levelsApi } from '@spillway/contract';
import { printable, printResult } from '../terminal/output.js';
import { describeAttribution } from '../terminal/state.js';
import { connect, type ConnectionOptions } from './connection.js';

export interface FreezeOptions extends ConnectionOptions {
  reason: string;
  expiresIn?: string;
}

/** Only the server enforces a freeze, so there are no instances to wait for. */
export async function setFrozen(frozen: boolean, options: FreezeOptions): Promise<void> {
  const { env, reason, expiresIn } = options;
  const { freeze } = await connect(options)(levelsApi.freeze, { env, body: { frozen, reason, expiresIn } });
  const state = freeze ? `frozen ${describeAttribution(freeze)}` : 'running';
  printResult(options, { freeze }, () => [`Automation in ${printable(env)} is ${state}`]);
}
