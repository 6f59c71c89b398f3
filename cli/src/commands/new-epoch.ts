import { environmentsApi, instancesApi, metricsApi, operationsApi, rulesApi, type ApiCall } from '@spillway/contract';
import type { Command } from 'commander';
import { EXIT, Failure } from '../exit.js';
import { addExamples } from '../options.js';
import { reasonOption } from '../remote/action.js';
import { addConnection, connect, type ConnectionOptions } from '../remote/connection.js';
import { countOf, note, printable, printResult } from '../terminal/output.js';

type Options = ConnectionOptions & { reason: string; yes?: boolean };

/** A measured share may differ this much from the configured one by chance alone. */
const NOISE_PERCENT = 5;

/** The services whose instances hold lost revisions, and their keys that are more or less degraded than the database says. */
async function whatIsAtStake(call: ApiCall, env: string): Promise<string[]> {
  const ahead = (await call(instancesApi.listAll, { env })).instances.filter(
    ({ connected, status }) => connected && status === 'ahead',
  );
  const lines: string[] = [];
  for (const service of new Set(ahead.map((instance) => instance.service))) {
    const count = ahead.filter((instance) => instance.service === service).length;
    lines.push(`${env}/${service}: ${countOf(count, 'instance')} would go back to the database's rules`);
    const stored = new Map(
      (await call(rulesApi.list, { env, service })).items.map(({ key, state }) => [key, state.percent]),
    );
    for (const { key, figures } of (await call(metricsApi.summary, { env, query: { service } })).keys) {
      if (figures.degradedRate === null) continue;
      const [now, after] = [Math.round(figures.degradedRate), stored.get(key) ?? 0];
      stored.delete(key);
      if (Math.abs(now - after) > NOISE_PERCENT)
        lines.push(`  ${key} is degraded for ${now}% of calls, and would be for ${after}%`);
    }
    for (const [key, after] of stored) {
      if (after > 0) lines.push(`  ${key} has no calls to measure, and would be degraded for ${after}%`);
    }
  }
  return lines.map(printable);
}

export function define(command: Command): void {
  command
    .addOption(reasonOption().makeOptionMandatory())
    .option('--yes', 'go ahead although instances hold later changes');
  addExamples(addConnection(command), ['new-epoch --reason "restored the backup of Monday"']);
  command.action(async (options: Options) => {
    const call = connect(options);
    const { items } = await call(environmentsApi.list, {});
    const atStake = (await Promise.all(items.map(({ name }) => whatIsAtStake(call, name)))).flat();
    if (!options.json) for (const line of atStake) note(line);
    if (atStake.length > 0 && !options.yes) {
      const advice =
        'Nothing was changed. Degrade what must stay degraded and restore what must not be, then run this with --yes';
      throw new Failure(advice, EXIT.conflict, { atStake });
    }
    const begun = await call(operationsApi.newEpoch, { body: { reason: options.reason } });
    printResult(options, begun, () => ["A new epoch has begun: every instance takes the database's rules."]);
  });
}
