import { systemApi } from '@spillway/contract';
import { lazyRouteComponent, type AsyncRouteComponent } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { call } from './query';

export type Load = () => Promise<{ default: () => ReactNode }>;

const RETRY_MS = 1000;

async function serverAnswers(): Promise<void> {
  while (!(await call(systemApi.health, {}).catch(() => undefined)))
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}

/**
 * Code that is fetched when first shown. After a failed fetch the router reloads the page, and with the server down
 * that would show the browser's error page. So the failure is held back until the server answers.
 */
export function lazyPage(load: Load): AsyncRouteComponent<unknown> {
  return lazyRouteComponent(() =>
    load().catch(async (error: unknown) => {
      await serverAnswers();
      throw error;
    }),
  );
}
