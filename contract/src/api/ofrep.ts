import * as z from 'zod';
import { FLAGS_PATH } from '../wire/flags.js';
import { endpoint } from './endpoint.js';

/** The evaluation checks it, since OFREP has error answers of its own. */
const request = z.unknown().meta({ examples: [{ context: { targetingKey: 'user-1' } }] });

const flagSchema = z
  .object({
    key: z.string(),
    value: z.unknown(),
    reason: z.enum(['STATIC', 'SPLIT']),
    variant: z.enum(['degraded', 'normal']).optional(),
    metadata: z.object({ percent: z.number().optional() }),
  })
  .meta({ id: 'Flag' });

export const ofrepApi = {
  evaluate: endpoint({
    method: 'POST',
    path: `${FLAGS_PATH}/:key`,
    summary: 'Evaluate a switch or a setting for OpenFeature',
    access: 'sdk',
    body: request,
    response: flagSchema,
  }),
  evaluateAll: endpoint({
    method: 'POST',
    path: FLAGS_PATH,
    summary: 'Evaluate every switch and setting for OpenFeature; honours If-None-Match',
    access: 'sdk',
    body: request,
    response: z.object({ flags: z.array(flagSchema) }),
  }),
};
