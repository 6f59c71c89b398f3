import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const conditions = ['spillway-source', 'node'];

/** The main job from end to end: the built server on its embedded database, the SDK, the sidecar and the CLI. */
const MAIN_JOB = [
  'e2e/automation/canaries.test.ts',
  'e2e/cli/{first-start,incident}.test.ts',
  'e2e/sdk/{code-rules,server}.test.ts',
  'e2e/sidecar/command.test.ts',
];
const PACKAGE = ['e2e/package/**/*.test.ts'];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  // No tsconfig includes the tests, so those that use NestJS's decorators get the settings here.
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
  test: {
    // `npm test` runs the first two, which must need nothing but Node.
    projects: [
      { name: 'unit', include: ['**/*.test.{ts,tsx}'], exclude: ['e2e'] },
      // It leaves alone the PostgreSQL that is started for `services`.
      { name: 'main', include: MAIN_JOB, env: { TEST_DATABASE_URL: process.env.TEST_DATABASE_URL ?? '' } },
      { name: 'package', include: PACKAGE },
      {
        name: 'services',
        include: ['e2e/**/*.test.ts'],
        exclude: [...MAIN_JOB, ...PACKAGE],
        globalSetup: ['e2e/support/global-setup.ts'],
      },
    ].map((test) => ({ extends: true, test })),
    exclude: ['**/node_modules', '**/dist'],
    setupFiles: ['e2e/support/each-file.ts'],
    // Vitest's default leaves a core free, which on two cores runs one file at a time.
    maxWorkers: Math.min(availableParallelism(), 8),
    // Generous, because these only catch hangs: speed is measured by the benchmarks.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
  },
});
