import { faultRun } from '../../e2e/cluster/fault-run.js';
import { startCluster, startEmbedded } from '../../e2e/cluster/fault-worlds.js';
import { figure, printTable, verdict } from '../support/report.js';

const CONVERGE_WITHIN_MS = 15_000;

const seed = Number(process.env.TEST_SEED ?? 7070);
const cluster = await faultRun(await startCluster(), seed);
const embedded = await faultRun(await startEmbedded(), seed);
const run = {
  faults: [...cluster.faults, ...embedded.faults],
  calls: cluster.calls + embedded.calls,
  failedCalls: cluster.failedCalls + embedded.failedCalls,
  acknowledged: cluster.acknowledged + embedded.acknowledged,
  lostChanges: [...cluster.lostChanges, ...embedded.lostChanges],
  revisionsThatWentBack: cluster.revisionsThatWentBack + embedded.revisionsThatWentBack,
};

printTable(
  [`Fault, in the order of seed ${seed}`, 'Lasted', 'All instances converged after healing', 'Within 15 s'],
  run.faults.map(({ name, seconds, convergedInMs }) => [
    name,
    `${seconds} s`,
    `${figure(convergedInMs / 1000)} s`,
    verdict(convergedInMs <= CONVERGE_WITHIN_MS),
  ]),
);
printTable(
  ['Over the whole run', 'Count', 'Target: none'],
  [
    [`Application calls that failed, of ${figure(run.calls)}`, figure(run.failedCalls), verdict(run.failedCalls === 0)],
    [
      `Acknowledged changes lost, of ${figure(run.acknowledged)}`,
      figure(run.lostChanges.length),
      verdict(run.lostChanges.length === 0),
    ],
    ['Revisions that went back', figure(run.revisionsThatWentBack), verdict(run.revisionsThatWentBack === 0)],
  ],
);
