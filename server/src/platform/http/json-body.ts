import { promisify } from 'node:util';
import { BOUNDS, plansApi, ruleFilesApi, type Endpoint } from '@spillway/contract';
import express, { type Request, type Response, type Router } from 'express';

const LARGE: Endpoint[] = [ruleFilesApi.diff, ruleFilesApi.apply, plansApi.alertmanager];
const parseLarge = promisify<Request, Response>(express.json({ limit: BOUNDS.definitionsBytes }));

/** Parses every JSON body but those of the endpoints that take whole rule files or groups of alerts. */
export function parseSmallBodies(): Router {
  const paths = LARGE.map(({ path }) => path);
  return express
    .Router()
    .post(paths, (_request, _response, next) => next('router'))
    .use(express.json({ limit: BOUNDS.bodyBytes }));
}

/** Runs after the access check, so that a stranger cannot make the server parse that much. */
export async function parseLargeBody(endpoint: Endpoint, request: Request, response: Response): Promise<void> {
  if (LARGE.includes(endpoint)) await parseLarge(request, response);
}
