import type { metricsApi, ResponseOf } from '@spillway/contract';

/** Names a key, as the API's paths do. */
export interface Target {
  env: string;
  service: string;
  key: string;
}

export type Current = ResponseOf<typeof metricsApi.current>;
