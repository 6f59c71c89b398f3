// An install under steady traffic and edits, with one fault after another in an order that a seed decides.
import { setTimeout as sleep } from 'node:timers/promises';
import { rulesApi, switchesApi } from '@spillway/contract';
import fc from 'fast-check';
import { until } from '../support/processes.js';
import { service, type World } from './fault-worlds.js';

const env = 'production';
const reason = 'fault run';

export interface FaultRun {
  faults: { name: string; seconds: number; convergedInMs: number }[];
  calls: number;
  failedCalls: number;
  acknowledged: number;
  lostChanges: string[];
  revisionsThatWentBack: number;
}

/** `scale` shortens every fault, for a run that fits in a test suite. */
export async function faultRun(world: World, seed: number, scale = 1): Promise<FaultRun> {
  const { nodes, instances, faults } = world;
  const run: FaultRun = {
    faults: [],
    calls: 0,
    failedCalls: 0,
    acknowledged: 0,
    lostChanges: [],
    revisionsThatWentBack: 0,
  };
  const call = (key: string, work: () => unknown): void => {
    run.calls += instances.length;
    for (const instance of instances) instance.run(key, work).catch(() => run.failedCalls++);
  };
  const seen = instances.map(() => 0);
  const traffic = setInterval(() => {
    call('pay', () => 'paid');
    for (const [n, instance] of instances.entries()) {
      const { revision } = instance.status();
      if (revision < seen[n]!) run.revisionsThatWentBack++;
      seen[n] = revision;
    }
  }, 10);

  const acknowledged: string[] = [];
  let edits = 0;
  const edit = async (): Promise<number | undefined> => {
    const key = `edit-${++edits}`;
    const body = { rule: {}, expectedVersion: 0, reason };
    const answer = await nodes[edits % nodes.length]!.call(rulesApi.put, { env, service, key, body }).catch(
      () => undefined,
    );
    if (answer) acknowledged.push(key);
    return answer?.revision;
  };
  const editing = setInterval(edit, 300);
  const converge = async (): Promise<void> => {
    const revision = await until('an edit to be taken', edit);
    await until('every instance to have it', () => instances.every((each) => each.status().revision >= revision));
  };

  try {
    await nodes[0]!.putRule(service, 'held', {});
    await nodes[0]!.call(switchesApi.degrade, { env, service, key: 'held', body: { reason, expiresIn: '4h' } });
    await converge();
    const [order = []] = fc.sample(fc.shuffledSubarray(faults, { minLength: faults.length }), { seed, numRuns: 1 });
    for (const fault of order) {
      const seconds = fault.seconds * scale;
      await fault.begin(seconds * 1000, call);
      await sleep(seconds * 1000);
      await fault.heal();
      const healedAt = performance.now();
      await converge();
      run.faults.push({ name: fault.name, seconds, convergedInMs: performance.now() - healedAt });
    }
    const promised = [...acknowledged];
    const stored = new Set((await nodes[0]!.call(rulesApi.list, { env, service })).items.map(({ key }) => key));
    const lostChanges = promised.filter((key) => !stored.has(key));
    if (!instances.every((each) => each.isDegraded('held'))) lostChanges.push('the hold of four hours');
    return { ...run, acknowledged: promised.length + 1, lostChanges };
  } finally {
    for (const timer of [traffic, editing]) clearInterval(timer);
    await Promise.all(instances.map((each) => each.close()));
    await Promise.all(nodes.map((node) => node.stop('SIGKILL')));
    await world.close();
  }
}
