import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../support/processes.js';

const run = promisify(execFile);

/** Unpacks the SDK beside its one dependency and these peers, as an install would, with no network. Gives the tarball. */
export async function installPackedSdk(app: string, ...peers: string[]): Promise<string> {
  await run('npm', ['pack', '--ignore-scripts', '--workspace', 'sdk', '--pack-destination', app], { cwd: ROOT });
  const tarball = join(app, readdirSync(app).find((name) => name.endsWith('.tgz')) ?? '');
  const installed = join(app, 'node_modules', '@spillway', 'sdk');
  mkdirSync(installed, { recursive: true });
  await run('tar', ['-xzf', tarball, '--strip-components=1', '-C', installed]);
  for (const name of ['socket.io-client', ...peers]) {
    const link = join(app, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), link);
  }
  return tarball;
}
