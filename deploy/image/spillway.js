#!/usr/bin/env node
// The image's `spillway`. A published port reaches the server only if it listens on every address. The sidecar reads
// the same variable and its API has no token, so the image cannot set it for every command.
import { main } from '../../cli/dist/main.js';

const args = process.argv.slice(2);
if (['serve', 'demo'].includes(args[0])) process.env.SPILLWAY_HOST ||= '0.0.0.0';
await main(args);
