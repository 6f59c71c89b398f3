import { availableParallelism } from 'node:os';
import { defineConfig } from '@playwright/test';
import { launchOptions } from './e2e/browser/support/chromium.js';

export default defineConfig({
  testDir: 'e2e/browser',
  globalSetup: './e2e/support/global-setup.ts',
  // Each has a server and a browser of its own.
  workers: Math.min(availableParallelism(), 4),
  reporter: 'list',
  forbidOnly: Boolean(process.env.CI),
  // Generous, because these only catch hangs: speed is measured by the benchmark.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions,
    actionTimeout: 30_000,
    locale: 'en-GB',
    // Far from UTC, so that mixing the two up fails a test.
    timezoneId: 'Asia/Shanghai',
    viewport: { width: 1360, height: 860 },
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
  },
});
