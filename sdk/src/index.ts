export type { BreakerState, BreakerTransition, Counter, Duration, Json, Rate, Share } from '@spillway/contract';
export type { Algorithm, Breaker, Degrade, Fallback, Limit, Mode, Reason, Retry, Rule, Tier } from '@spillway/contract';
export { RejectedError } from './engine/rejected-error.js';
export type * from './engine/types.js';
export type { RedisClient } from './fleet/types.js';
export type { Defaults, SpillwayOptions } from './options.js';
export { Spillway } from './spillway.js';
export type { Identity, Status } from './sync/types.js';
export type { Logger } from './telemetry/logger.js';
