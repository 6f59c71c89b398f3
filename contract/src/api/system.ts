import * as z from 'zod';
import { API, endpoint } from './endpoint.js';

export const systemApi = {
  health: endpoint({
    method: 'GET',
    path: '/healthz',
    summary: 'Answer while the process lives',
    access: 'public',
    response: z.object({ status: z.literal('ok') }),
  }),
  readiness: endpoint({
    method: 'GET',
    path: '/readyz',
    summary: 'Say whether this node is ready for traffic',
    access: 'public',
    /** A node without its database stays ready: it still serves the last snapshots. */
    response: z.object({ status: z.literal('ok'), database: z.enum(['up', 'down', 'disk-full']) }),
  }),
  openApi: endpoint({
    method: 'GET',
    path: `${API}/openapi.json`,
    summary: 'This document',
    access: 'public',
    response: z.unknown(),
  }),
};
