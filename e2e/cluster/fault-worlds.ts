// The installs that the fault run is made on, and what can go wrong with each.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MessageChannel } from 'node:worker_threads';
import { Spillway } from '@spillway/sdk';
import { layCable } from '../support/cable.js';
import { fillableDisk } from '../support/full-disk.js';
import { startPostgres } from '../support/postgres.js';
import { until } from '../support/processes.js';
import { startRedis } from '../support/redis.js';
import { startServer, type TestServer } from '../support/server.js';
import { steppableClock, steppableDatabaseClock, YEAR_MS } from '../support/wall-clock.js';

export const service = 'shop';
const INSTANCES = 6;
const HOUR_MS = 3_600_000;
const QUOTE_TIMEOUT_MS = 300;

export interface Fault {
  name: string;
  seconds: number;
  /** `call` makes one call on every instance, and counts them. */
  begin(ms: number, call: (key: string, work: () => unknown) => void): unknown;
  heal(): unknown;
}

export interface World {
  nodes: TestServer[];
  instances: Spillway[];
  faults: Fault[];
  close(): Promise<unknown>;
}

async function startInstances(server: TestServer, urls: string[], redis?: string): Promise<Spillway[]> {
  const token = await server.sdkToken(service);
  // Every guard is on, and loose enough that a refusal can only be Spillway's own fault.
  await server.putRule(service, 'pay', { timeout: '1m', breaker: {}, limits: [{ rate: '100000/s', scope: 'fleet' }] });
  await server.putRule(service, 'quote', { timeout: `${QUOTE_TIMEOUT_MS}ms`, breaker: {} });
  const logger = { info: () => undefined, warn: () => undefined };
  return Array.from({ length: INSTANCES }, (_, n) => {
    const options = { url: urls, token, instance: `i${n}`, cacheDir: false as const, logger };
    return new Spillway(n % 2 === 0 ? { ...options, redis } : options);
  });
}

/** The answer is waiting at once, but like one in a socket it is read only after the timers that are due. */
async function askDependency(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  const answer = once(port1, 'message');
  port2.postMessage('answer');
  await answer;
  port1.close();
}

const STALL_THE_APPLICATION: Fault = {
  name: "Stall the application's event loop",
  seconds: 5,
  async begin(ms, call) {
    await nextTurn();
    call('quote', askDependency);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.max(ms, 2 * QUOTE_TIMEOUT_MS));
  },
  heal: () => undefined,
};

function clockSteps(whose: string, setAhead: (ms: number) => unknown): Fault[] {
  const heal = () => setAhead(0);
  return [
    { name: `Set ${whose} a year ahead`, seconds: 20, begin: () => setAhead(YEAR_MS), heal },
    { name: `Set ${whose} an hour back`, seconds: 10, begin: () => setAhead(-HOUR_MS), heal },
  ];
}

function nodeFaults(nodes: TestServer[]): Fault[] {
  const leads = (node: TestServer) =>
    node.process
      .output()
      .match(/this node (no longer )?leads/g)
      ?.at(-1) === 'this node leads';
  const findLeader = () => until('a leader', () => nodes.find(leads));
  const killing = (name: string, seconds: number, pick: (leader: TestServer) => TestServer[]): Fault => {
    let victims: TestServer[] = [];
    const begin = async () => {
      victims = pick(await findLeader());
      await Promise.all(victims.map((node) => node.stop('SIGKILL')));
    };
    return { name, seconds, begin, heal: () => Promise.all(victims.map((node) => node.start())) };
  };
  return [
    killing('Kill a follower', 10, (leader) => nodes.filter((node) => node !== leader)),
    killing('Kill the leader', 10, (leader) => [leader]),
    killing('Kill every server', 60, () => nodes),
    {
      name: "Stall the leader's event loop",
      seconds: 10,
      begin: async () => (await findLeader()).process.child.kill('SIGSTOP'),
      heal: () => nodes.forEach((node) => node.process.child.kill('SIGCONT')),
    },
  ];
}

export async function startCluster(): Promise<World> {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  const [clock, setDatabaseAhead] = [steppableClock(), await steppableDatabaseClock(postgres.url)];
  const first = await startServer({ variables: { DATABASE_URL: postgres.url, ...clock.variables } });
  const nodes = [first, await startServer({ variables: first.variables })];
  const cables = await Promise.all(nodes.map(({ url }) => layCable(url)));
  const urls = cables.map(({ url }) => url);
  const links = (state: 'whole' | 'cut' | 'silent') => () => cables.forEach((cable) => cable.set(state));
  return {
    nodes,
    instances: await startInstances(first, urls, redis.url),
    faults: [
      ...nodeFaults(nodes),
      { name: 'Stop PostgreSQL', seconds: 20, begin: () => postgres.stop(), heal: () => postgres.resume() },
      { name: 'Freeze Redis', seconds: 10, begin: () => redis.freeze(), heal: () => redis.thaw() },
      { name: 'Cut the links', seconds: 10, begin: links('cut'), heal: links('whole') },
      { name: 'Black-hole the links', seconds: 25, begin: links('silent'), heal: links('whole') },
      ...clockSteps("the nodes' and PostgreSQL's clocks", (ms) => (clock.setAhead(ms), setDatabaseAhead(ms))),
      STALL_THE_APPLICATION,
    ],
    close() {
      for (const cable of cables) cable.close();
      return Promise.all([postgres.stop(), redis.stop()]);
    },
  };
}

export async function startEmbedded(): Promise<World> {
  const [clock, disk] = [steppableClock(), fillableDisk()];
  const NODE_OPTIONS = `${clock.variables.NODE_OPTIONS} ${disk.variables.NODE_OPTIONS}`;
  const server = await startServer({
    variables: { ...clock.variables, ...disk.variables, NODE_OPTIONS, SPILLWAY_DATA_DIR: disk.folder },
  });
  const hasExited = () => server.process.child.exitCode !== null;
  const fullDisk: Fault = {
    name: "Fill the embedded database's disk",
    seconds: 20,
    async begin() {
      disk.fill();
      // Its files have room to spare inside them, so the fault begins when that has run out.
      let fillers = 0;
      const isRefused = () =>
        server.putRule('filler', `k${fillers++}`, { fallback: { value: randomBytes(8000).toString('hex') } }).then(
          () => false,
          () => true,
        );
      await until('the disk to refuse a change', isRefused);
    },
    async heal() {
      disk.free();
      // A server whose log could not grow has exited, and a supervisor starts it again.
      const takesChanges = () => server.putRule('filler', 'healed', {}).catch(() => undefined);
      await until('the server to recover or exit', async () => hasExited() || (await takesChanges()));
      if (hasExited()) await server.start();
    },
  };
  return {
    nodes: [server],
    instances: await startInstances(server, [server.url]),
    faults: [fullDisk, ...clockSteps("the embedded server's clock", clock.setAhead)],
    close: async () => undefined,
  };
}
