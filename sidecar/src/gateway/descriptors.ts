// Envoy's rate limit question and verdict, in Spillway's terms.
import type { Attributes, LimitStanding, Pass, Refusal, Spillway } from '@spillway/sdk';
import { addressBucket, answerFor, rateLimitHeaders } from '@spillway/sdk/http';

interface Pair {
  key: string;
  value: string;
}

interface Descriptor {
  entries: Pair[];
  hitsAddend: { value: number } | null;
  isNegativeHits: boolean;
}

export interface Question {
  domain: string;
  descriptors: Descriptor[];
  hitsAddend: number;
}

type Decision = Pass | Refusal;

/** What Envoy's `generic_key` action calls its entry. */
const KEY_ENTRY = 'generic_key';
const UNITS = new Map([
  [1000, 'SECOND'],
  [60_000, 'MINUTE'],
  [3_600_000, 'HOUR'],
  [86_400_000, 'DAY'],
]);

const keyOf = ({ entries }: Descriptor): string | undefined => entries.find(({ key }) => key === KEY_ENTRY)?.value;

const attributesOf = ({ entries }: Descriptor): (readonly [string, string | undefined])[] =>
  entries.map(({ key, value }) => (key === 'remote_address' ? ['ip', addressBucket(value)] : [key, value]));

/** Quota cannot be given back, but a refund must not be charged. */
const costOf = ({ hitsAddend, isNegativeHits }: Descriptor): number | undefined =>
  isNegativeHits ? 0 : hitsAddend?.value;

const codeOf = (decision: Decision | undefined): string => (decision?.allowed === false ? 'OVER_LIMIT' : 'OK');

const asUint32 = (count: number): number => Math.min(Math.floor(count), 2 ** 32 - 1);

function standingOf({ name, quota, windowMs = 0, remaining, resetMs }: LimitStanding): object {
  const unit = UNITS.get(windowMs);
  return {
    currentLimit: unit && { name, unit, requestsPerUnit: asUint32(quota) },
    limitRemaining: asUint32(remaining),
    durationUntilReset: { seconds: Math.ceil(resetMs / 1000) },
  };
}

function verdictOf(statuses: (Decision | undefined)[], overall: Decision | undefined): object {
  const answer = overall?.allowed === false ? answerFor(overall) : undefined;
  const headers = answer?.headers ?? rateLimitHeaders(overall?.limit);
  return {
    overallCode: codeOf(overall),
    statuses: statuses.map((decision) => ({
      code: codeOf(decision),
      ...(decision?.limit && standingOf(decision.limit)),
    })),
    responseHeadersToAdd: Object.entries(headers).map(([key, value]) => ({ key, value })),
    rawBody: answer && Buffer.from(answer.body),
  };
}

interface Ask {
  key: string;
  attributes: Attributes;
  cost: number | undefined;
}

/** One for each key, with the entries of its own descriptors and of those that name no key. */
function asksOf({ domain, descriptors, hitsAddend }: Question): Ask[] {
  const named = new Set(descriptors.flatMap((descriptor) => keyOf(descriptor) ?? []));
  return [...(named.size > 0 ? named : [domain])].map((key) => {
    const own = descriptors.filter((descriptor) => (keyOf(descriptor) ?? key) === key);
    const cost = own.map(costOf).find((each) => each !== undefined) ?? (hitsAddend || undefined);
    return { key, cost, attributes: Object.fromEntries(own.flatMap(attributesOf)) };
  });
}

/** The keys that will refuse come first, then those that may, so that a refused request spends from no other key. */
function refusersFirst(spillway: Spillway, asks: Ask[]): Ask[] {
  if (asks.length === 1) return asks;
  const rankOf = ({ key, attributes, cost }: Ask): number => {
    const { allowed, guards } = spillway.explain(key, attributes, { cost });
    if (!allowed) return 0;
    return guards.some(({ verdict, shadow }) => verdict !== 'admit' && !shadow) ? 1 : 2;
  };
  const ranked = asks.map((ask) => ({ ask, rank: rankOf(ask) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ ask }) => ask);
}

const leftOf = (decision: Decision | undefined): number => decision?.limit?.remaining ?? Infinity;

/** A wait that `signal` cuts short is a refusal, or Envoy would give up and let the call through. */
export async function decide(spillway: Spillway, question: Question, signal: AbortSignal): Promise<object> {
  const decisions = new Map<string, Decision>();
  let overall: Decision | undefined;
  for (const { key, attributes, cost } of refusersFirst(spillway, asksOf(question))) {
    const decision = await spillway.check(key, { attributes, cost, signal }).catch((error: unknown): Refusal => {
      if (!signal.aborted) throw error;
      return { allowed: false, reason: 'limited', retryAfterMs: 0 };
    });
    decisions.set(key, decision);
    if (!decision.allowed || leftOf(decision) <= leftOf(overall)) overall = decision;
    if (!decision.allowed) break;
  }
  const decisionOf = (key?: string): Decision | undefined => (key === undefined ? overall : decisions.get(key));
  return verdictOf(question.descriptors.map(keyOf).map(decisionOf), overall);
}
