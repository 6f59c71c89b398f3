import fc from 'fast-check';
import { afterAll, beforeEach } from 'vitest';
import { cleanUp } from './processes.js';

fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 7070) });

beforeEach(({ task }) => {
  if (task.retry) throw new Error('No test is retried, since a retry hides races. Remove its retry option');
});

afterAll(cleanUp);
