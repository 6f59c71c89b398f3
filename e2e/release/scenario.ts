// Uses a server until it holds every kind of document, and a row in every table that outlives a restart.
import {
  alertsApi,
  approvalsApi,
  canariesApi,
  environmentsApi,
  levelsApi,
  peopleApi,
  plansApi,
  rulesApi,
  settingsApi,
  switchesApi,
  tokensApi,
} from '@spillway/contract';
import { grant, join, secretOf, tokenOf } from '../access/browser.js';
import type { TestServer } from '../support/server.js';
import type { Secrets } from './archive.js';

export const env = 'production';
export const service = 'shop';
export const reason = 'Recorded: "引号", \\ and 🙂';

export const RULE_FILE = `\uFEFF# As a person writes one.
service: shop
x-quick: &quick { window: 2s, minCalls: 5, stepEvery: 1d }
rules:
  everything:
    description: 结账 with every section
    effect: Nothing is shown
    owner: payments
    runbook: https://example.com/runbook
    timeout: 300 ms
    limits:
      - { name: total, rate: 100/s, burst: "200", warmUp: 10s, shedAt: 70%, reserve: 10%, scope: fleet }
      - { name: paced, algorithm: leaky-bucket, rate: 50/s, maxWait: 2s, mode: shadow }
      - { name: quota, algorithm: fixed-window, rate: 1000/d, by: tenant, exceptions: [{ value: acme, rate: unlimited }] }
      - { name: per-user, algorithm: sliding-window, rate: 5/h, by: userId, cost: 0.5 }
      - { name: pool, algorithm: concurrency, max: 20, queue: 5 }
      - { name: learnt, algorithm: adaptive, min: 2, initial: 10, max: 100 }
    breaker: { error_rate: 30 %, slowCallRate: 50%, slowCall: 200ms, window: 100 calls, maxOpenFor: 1m, rampUp: 10s }
    retry: { attempts: 2, backoff: 10ms, budget: 10% }
    fallback: { value: { items: [] }, lastGood: { maxAge: 5m }, on: [degraded, open], page: { body: Back soon } }
    degrade: { tier: 3, by: userId, steps: [10%, 100%] }
  limited: { limits: [{ rate: 3/h }] }
  tightened: { limits: [{ name: total, algorithm: fixed-window, rate: 100/h }] }
  killed: { fallback: { value: stored } }
  covered:
  stepped:
  planned:
  alerted:
  forced: { breaker: { errorRate: 50% } }
  edited: { timeout: 1s }
  tiered: { degrade: { tier: 1 } }
  pinned: { degrade: { tier: 1 } }
  flaky: { breaker: { consecutiveFailures: 3, openFor: 1h } }
  triggered: { degrade: { <<: *quick, steps: [100%], when: errorRate > 30% for 1s } }
  asking: { degrade: { <<: *quick, trigger: ask, when: errorRate > 30% for 1s } }
  confirming: { degrade: { <<: *quick, when: errorRate > 30% for 1d } }
settings:
  pageSize: 20
  banner: { text: 你好, links: [1, null, true] }
settingDetails:
  pageSize: { description: Orders on a page, schema: { type: integer, minimum: 1 } }
`.replaceAll('\n', '\r\n');

export const FAILING_KEYS = ['flaky', 'triggered', 'asking', 'confirming'];

export const FIRING = { alerts: [{ status: 'firing' as const, fingerprint: 'f1', startsAt: '2025-01-06T11:00:00Z' }] };

/** Everything here needs the rule file to have been applied. */
export async function placeState(server: TestServer): Promise<void> {
  const { call } = server;
  const at = (key: string) => ({ env, service, key });
  await call(switchesApi.degrade, { ...at('killed'), body: { reason }, idempotencyKey: 'the-kill' });
  await call(switchesApi.degrade, { ...at('stepped'), body: { gradual: true, stepEvery: '1d', reason } });
  await call(switchesApi.pin, { ...at('pinned'), body: { reason } });
  await call(switchesApi.forceBreaker, { ...at('forced'), body: { force: 'open', reason } });
  await call(levelsApi.setForService, { env, service, body: { level: 1, reason } });
  await server.putRule(service, 'edited', { timeout: '2s' });
  await server.putRule(service, 'removed', {});
  await call(rulesApi.remove, { ...at('removed'), body: { expectedVersion: 1, reason } });
  await call(settingsApi.putShared, { env, key: 'region', body: { value: 'east', expectedVersion: 0, reason } });

  const tighten = { service, key: 'tightened', limit: 'total', rate: '2/h' };
  const degrade = (key: string) => ({ degrade: { keys: [{ service, key }] } });
  const plans = {
    shed: { steps: [degrade('planned'), { tighten }, { wait: '1d' }, degrade('alerted')] },
    paged: { steps: [degrade('alerted')], schedule: { cron: '0 0 1 7 *', timezone: 'Asia/Shanghai' } },
    drill: {
      steps: [degrade('alerted')],
      undoAfter: '5m',
      drill: { stopIf: [{ service, key: 'limited', condition: 'errorRate > 2%' }] },
    },
  };
  for (const [name, plan] of Object.entries(plans))
    await call(plansApi.put, { env, plan: name, body: { plan, expectedVersion: 0, reason } });
  await call(plansApi.run, { env, plan: 'shed', body: { reason } });
  await call(plansApi.alertmanager, { env, plan: 'paged', body: FIRING });
  await call(plansApi.undo, { env, plan: 'paged', body: { reason } });

  await call(environmentsApi.create, { body: { name: 'staging' } });
  await server.putRule(service, 'tiered', { degrade: { tier: 2 } }, 'staging');
  await call(levelsApi.set, { env: 'staging', body: { level: 2, expiresIn: '1d', reason } });
  await call(levelsApi.freeze, { env: 'staging', body: { frozen: true, reason } });
}

/** Canaries need a connected instance. They are in a service of their own, where nothing fails. */
export async function startCanaries(server: TestServer): Promise<void> {
  const pace = { expectedVersion: 1, stepEvery: '1d', reason };
  const at = { env, service: 'search' };
  await server.putRule('search', 'query', { timeout: '1s' });
  await server.call(settingsApi.put, { ...at, key: 'depth', body: { value: 1, expectedVersion: 0, reason } });
  await server.call(canariesApi.startRule, { ...at, key: 'query', body: { rule: { timeout: '3s' }, ...pace } });
  await server.call(canariesApi.startSetting, { ...at, key: 'depth', body: { value: 2, ...pace } });
}

export async function addTeam(server: TestServer, webhookUrl: string): Promise<Secrets> {
  const { call } = server;
  const ann = await join(server, 'ann@example.com', [grant('editor')]);
  const gone = await join(server, 'gone@example.com', [grant('viewer', env, service)]);
  await call(peopleApi.setDisabled, { id: gone.id, body: { disabled: true, reason } });
  const { link } = await call(peopleApi.invite, { body: { email: 'new@example.com', grants: [grant('viewer')] } });

  // A colleague's temporary hold over an open-ended one.
  const covered = { env, service, key: 'covered' };
  await call(switchesApi.degrade, { ...covered, body: { percent: 50, reason } });
  await ann.send(switchesApi.degrade, { ...covered, body: { expiresIn: '1d', reason } });

  await call(environmentsApi.create, { body: { name: 'regulated' } });
  await call(environmentsApi.createService, { env: 'regulated', service });
  await call(environmentsApi.protect, { env: 'regulated', body: { protected: true, reason } });
  const ask = (key: string) =>
    ann.send(rulesApi.put, {
      env: 'regulated',
      service,
      key,
      body: { rule: { timeout: '5s' }, expectedVersion: 0, reason },
    });
  await ask('waiting');
  await call(approvalsApi.reject, { env: 'regulated', id: (await ask('refused')).body.approval.id, body: { reason } });

  const sdkToken = (name: string) => call(tokensApi.create, { body: { name, kind: 'sdk', env, service } });
  const [rotated, revoked] = [await sdkToken('rotated'), await sdkToken('revoked')];
  await call(tokensApi.revoke, { id: revoked.id });
  const hook = await call(alertsApi.addDestination, { body: { name: 'hook', kind: 'webhook', url: webhookUrl, env } });
  return {
    sdkToken: (await call(tokensApi.rotate, { id: rotated.id, body: {} })).token,
    rotatedToken: rotated.token,
    revokedToken: revoked.token,
    apiToken: (await tokenOf(ann, [grant('operator', env)])).token ?? '',
    webhookSecret: hook.secret ?? '',
    invitation: secretOf(link),
    session: { cookies: [...ann.cookies], proof: ann.proof },
  };
}

/** The reads that show all that is stored. `minute` is one whose metrics have become history. */
export function pathsToRead(minute: number, endedAt: number): string[] {
  const instant = (epochMs: number): string => new Date(epochMs).toISOString();
  const untilTheEnd = `limit=1000&to=${instant(endedAt)}`;
  const inEach = ['rules', 'settings', 'level', 'plans', 'canaries', 'triggers', 'approvals', 'services'];
  return [
    ...['envs', 'people', 'tokens', 'alert-destinations', `audit?${untilTheEnd}`],
    ...[env, 'staging', 'regulated'].flatMap((name) =>
      [...inEach, `audit?${untilTheEnd}`].map((path) => `envs/${name}/${path}`),
    ),
    'envs/regulated/approvals/1',
    `envs/${env}/alerts?${untilTheEnd}`,
    `envs/${env}/breaker-transitions?${untilTheEnd}`,
    ...[service, 'search'].flatMap((name) =>
      ['settings', 'definitions', 'snapshot'].map((path) => `envs/${env}/services/${name}/${path}`),
    ),
    `envs/${env}/services/${service}/rules/confirming/metrics?from=${instant(minute)}&to=${instant(minute + 60_000)}`,
  ].map((path) => `/api/v1/${path}`);
}
