import * as z from 'zod';
import { endpoint, RULE_PATH } from './endpoint.js';

/** `field` is the part of the rule to change; `text` says it all in English. */
const told = { field: z.string(), text: z.string() };

const adviceSchema = z
  .discriminatedUnion('code', [
    z.object({
      code: z.literal('timeout-too-low'),
      ...told,
      timeoutMs: z.number(),
      /** Timed-out calls count as the timeout, so the true mean is at least this. */
      meanMs: z.number(),
      timeoutRate: z.number(),
      /** Two and three times the mean. */
      suggestedMs: z.tuple([z.number(), z.number()]),
    }),
    z.object({
      code: z.literal('sample-never-reached'),
      ...told,
      /** A breaker counts the calls of one instance; a trigger, those of the fleet. */
      guard: z.enum(['breaker', 'trigger']),
      minCalls: z.number(),
      windowMs: z.number(),
      /** The most calls that one window has held. */
      peakCalls: z.number(),
    }),
    z.object({
      code: z.literal('never-checked'),
      ...told,
      /** A key that the code does use, of which this one may be a misspelling. */
      similarTo: z.string().optional(),
    }),
  ])
  .meta({ id: 'Advice' });
export type Advice = z.output<typeof adviceSchema>;

export const adviceApi = {
  get: endpoint({
    method: 'GET',
    path: `${RULE_PATH}/advice`,
    summary: 'List what the metrics show to be wrong with a rule',
    access: 'viewer',
    response: z.object({ items: z.array(adviceSchema) }),
  }),
};
