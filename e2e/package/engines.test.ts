import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import semver from 'semver';
import { expect, it } from 'vitest';
import { ROOT } from '../support/processes.js';

const read = (...path) => JSON.parse(readFileSync(join(ROOT, ...path), 'utf8'));
const { packages } = read('package-lock.json');
const published = ['', ...read('package.json').workspaces].filter((folder) => !read(folder, 'package.json').private);

/** The lock file's path for the package that `from` gets under this name. */
function resolve(from, name) {
  const path = `${from && `${from}/`}node_modules/${name}`;
  if (packages[path]) return packages[path].link ? packages[path].resolved : path;
  return from === '' ? undefined : resolve(from.replace(/\/?(node_modules\/(@[^/]+\/)?)?[^/]+$/, ''), name);
}

/** All that a user gets by installing the package in `folder`. */
function installedWith(folder) {
  const paths = new Set([folder]);
  for (const path of paths) {
    const { dependencies, optionalDependencies, peerDependencies = {}, peerDependenciesMeta } = packages[path];
    const peers = Object.keys(peerDependencies).filter((name) => !peerDependenciesMeta?.[name]?.optional);
    for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
      paths.add(resolve(path, name) ?? folder);
    }
  }
  return [...paths];
}

/** Those whose `engines` fail `allows`, each with its range. */
function refusing(paths, allows) {
  return paths
    .filter((path) => !allows(packages[path].engines?.node ?? '*'))
    .map((path) => `${path}: ${packages[path].engines.node}`);
}

it.each(published)('./%s promises no Node that one of its dependencies refuses', (folder) => {
  const promised = read(folder, 'package.json').engines.node;
  const installed = installedWith(folder);
  expect(installed).toContain('node_modules/engine.io-client');
  expect(refusing(installed, (range) => semver.subset(promised, range))).toEqual([]);
});

it('installs for development with no engine warning on the oldest Node of each promised range', () => {
  for (const promised of read('package.json').engines.node.split('||')) {
    const oldest = semver.minVersion(promised);
    expect(
      refusing(Object.keys(packages), (range) => semver.satisfies(oldest, range)),
      oldest.version,
    ).toEqual([]);
  }
});
