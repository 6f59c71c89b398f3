export {
  Degrade,
  Protect,
  RateLimit,
  type DegradeOptions,
  type ProtectOptions,
  type RateLimitOptions,
} from './decorators.js';
export { SpillwayModule, type SpillwayAsyncOptions } from './module.js';
