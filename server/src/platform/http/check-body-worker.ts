import { parentPort, workerData } from 'node:worker_threads';
import { checkBody, TAKE_LARGE } from './check-body.js';

const { path, text } = workerData as { path: string; text: string };
const endpoint = TAKE_LARGE.find((each) => each.path === path);
if (endpoint === undefined) throw new Error(`${path} takes no large body`);
parentPort?.postMessage(checkBody(endpoint.body, text));
