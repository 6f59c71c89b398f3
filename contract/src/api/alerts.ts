import * as z from 'zod';
import { line, oneOf, plainName, section } from '../values/fields.js';
import { API, endpoint, ENV_PATH } from './endpoint.js';
import { emptyAnswer, instant } from './shapes.js';

export const ALERT_TYPES = [
  /** A trigger, a schedule or an outside alert changed something. */
  'automatic-change',
  /** An ask-first trigger waits for approval, or a trigger has given up recovering. */
  'needs-person',
  /** A canary was rolled back, or a drill was stopped by its guard. */
  'rollback',
  'instance-lag',
  'forgotten-hold',
  'breaker-flapping',
] as const;
export type AlertType = (typeof ALERT_TYPES)[number];

export const DESTINATION_KINDS = ['webhook', 'slack', 'dingtalk', 'feishu', 'wecom'] as const;
export type DestinationKind = (typeof DESTINATION_KINDS)[number];

const alertSchema = z
  .object({
    id: z.string(),
    at: instant,
    type: z.enum(ALERT_TYPES),
    env: z.string(),
    service: z.string().nullable(),
    key: z.string().nullable(),
    message: z.string(),
  })
  .meta({ id: 'Alert' });
export type Alert = z.output<typeof alertSchema>;

/** A destination's URL is often a secret itself, so only its origin is ever shown again. */
const destinationSchema = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(DESTINATION_KINDS),
  origin: z.string(),
  signed: z.boolean(),
  /** Null for all. */
  env: z.string().nullable(),
  types: z.array(z.enum(ALERT_TYPES)).nullable(),
});
export type Destination = z.output<typeof destinationSchema>;

const deliverySchema = z.object({
  id: z.string(),
  destination: z.string(),
  at: instant,
  /** How many alerts were grouped into it. */
  alerts: z.number(),
  status: z.enum(['pending', 'delivered', 'failed']),
  attempts: z.number(),
  nextAttemptAt: instant.nullable(),
  lastError: z.string().nullable(),
});
export type AlertDelivery = z.output<typeof deliverySchema>;

const limit = z.coerce.number().int().min(1).max(1000).optional();
const DESTINATIONS = `${API}/alert-destinations` as const;

export const alertsApi = {
  list: endpoint({
    method: 'GET',
    path: `${ENV_PATH}/alerts`,
    summary: 'List alerts, newest first',
    access: 'some-viewer',
    query: section({ service: plainName.optional(), from: instant.optional(), to: instant.optional(), limit }),
    response: z.object({ items: z.array(alertSchema) }),
  }),
  listDestinations: endpoint({
    method: 'GET',
    path: DESTINATIONS,
    summary: 'List where alerts are sent',
    access: 'admin',
    response: z.object({ items: z.array(destinationSchema) }),
  }),
  addDestination: endpoint({
    method: 'POST',
    path: DESTINATIONS,
    summary: 'Add a destination. For a webhook, the answer holds its signing secret, this once',
    access: 'admin',
    body: section({
      name: plainName,
      kind: oneOf(DESTINATION_KINDS),
      url: z.url({ protocol: /^https?$/, error: 'must be an http or https URL' }).max(2000),
      /** The signing secret that DingTalk or Feishu shows for the robot. */
      secret: line(200).optional(),
      env: plainName.optional(),
      types: z.array(oneOf(ALERT_TYPES)).min(1).max(ALERT_TYPES.length).optional(),
    }),
    response: destinationSchema.extend({ secret: z.string().optional() }),
  }),
  removeDestination: endpoint({
    method: 'DELETE',
    path: `${DESTINATIONS}/:id`,
    summary: 'Remove a destination and what is queued for it',
    access: 'admin',
    response: emptyAnswer,
  }),
  testDestination: endpoint({
    method: 'POST',
    path: `${DESTINATIONS}/:id/test`,
    summary: 'Send a test message now, and say how it went',
    access: 'admin',
    response: z.object({ delivered: z.boolean(), error: z.string().nullable() }),
  }),
  listDeliveries: endpoint({
    method: 'GET',
    path: `${API}/alert-deliveries`,
    summary: 'Read the delivery log, newest first',
    access: 'admin',
    query: section({ limit }),
    response: z.object({ items: z.array(deliverySchema) }),
  }),
};
