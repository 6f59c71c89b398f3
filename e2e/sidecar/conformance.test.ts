// The conformance cases that need no fake clock, with rules from a real server and calls through a real sidecar.
import { beforeAll, expect, it } from 'vitest';
import { PROFILES, readWritten } from '../../contract/test/written-cases.js';
import { startServer, type TestServer } from '../support/server.js';
import { startSidecar, type TestSidecar } from '../support/sidecar.js';

const SERVICE = '/api/v1/envs/production/services/cases';

const CASES: any[] = PROFILES.flatMap((profile) =>
  readWritten(profile).cases.flatMap((each: any) => (each.sidecar ? { profile, ...each } : [])),
);

let server: TestServer;
let sidecar: TestSidecar;

beforeAll(async () => {
  server = await startServer();
  sidecar = await startSidecar([], { server, service: 'cases' });
});

async function change(method: string, key: string, action: string, body: object) {
  const path = `${SERVICE}/rules/${encodeURIComponent(key)}${action}`;
  const reply = await server.request(method, path, { ...body, reason: 'conformance' });
  expect(reply, JSON.stringify(reply.body)).toMatchObject({ status: 200 });
  return reply.body;
}

async function apply(key: string, { rule, percent, force }: any) {
  const revisions = [
    rule && (await server.putRule('cases', key, rule)),
    percent > 0 && (await change('POST', key, '/degrade', { percent })),
    percent === 0 && (await change('POST', key, '/restore', {})),
    force && (await change('POST', key, '/breaker', { force })),
  ];
  await sidecar.reaches(revisions.findLast(Boolean).revision);
}

it.each(CASES.map((each) => [each.profile, each.name, each]))('%s: %s', async (_profile, _name, each) => {
  // A case names its key only for the cohort hash. Every other gets a key of its own, and so new guards.
  const key = each.key ?? `${each.profile} ${each.name}`;
  const permits = new Map();
  const actions: Record<string, (step: any) => Promise<unknown>> = {
    async tryAcquire(call) {
      const answer = await sidecar.post('/v1/check', { key, ...call });
      return { ...answer, remaining: answer.limit?.remaining };
    },
    isDegraded: (call) => sidecar.post('/v1/degraded', { key, ...call }),
    async permit({ id, ...call }) {
      const answer = await sidecar.post('/v1/ask', { key, ...call });
      permits.set(id, answer.permit);
      return answer;
    },
    settle: ({ id, outcome }) => sidecar.post('/v1/report', { permit: permits.get(id), outcome }),
    apply: (changes) => apply(key, changes),
  };
  await apply(key, { ...each, percent: each.percent || undefined });
  for (const [index, { do: action, times = 1, expect: expected, ...details }] of each.steps.entries()) {
    for (let count = 0; count < times; count++) {
      const actual = await actions[action]!(details);
      if (expected) expect(actual, `step ${index}`).toMatchObject(expected);
    }
  }
});
