// `pg` reads `sslmode` in a way of its own, so it is taken out of the URL and read here as psql reads it.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import type { Variables } from '../config.js';

export type Encryption = ConnectionOptions | false;

export interface Route {
  connectionString: string;
  /** In the order in which to try them. */
  encryptions: Encryption[];
}

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const PARAMETERS = /^ssl(mode|rootcert|cert|key)?=/;

function verification(mode: string, rootCert: string | undefined): ConnectionOptions {
  if (rootCert === 'system') {
    if (mode !== 'verify-full') throw new Error('sslrootcert=system needs sslmode=verify-full');
    return {};
  }
  const ca = rootCert === undefined ? undefined : readFileSync(rootCert);
  if (mode === 'verify-full') return { ca };
  if (ca) return { ca, checkServerIdentity: () => undefined };
  if (mode === 'verify-ca') throw new Error('sslmode=verify-ca needs sslrootcert, the file of the authority to trust');
  return { rejectUnauthorized: false };
}

export function routeOf(url: string, variables: Variables): Route {
  const [address = '', query = ''] = url.split(/\?(.*)/);
  const given = new URLSearchParams(query);
  const others = query.split('&').filter((pair) => pair !== '' && !PARAMETERS.test(pair));
  const connectionString = others.length > 0 ? `${address}?${others.join('&')}` : address;
  const setting = (name: string): string | undefined =>
    [given.getAll(name).at(-1), variables[`PG${name.toUpperCase()}`]].find(Boolean);
  const fileOf = (name: string, usual: string): string | undefined =>
    setting(name) ?? [join(variables.HOME ?? homedir(), '.postgresql', usual)].find((path) => existsSync(path));

  const rootCert = fileOf('sslrootcert', 'root.crt');
  const asksToVerify = rootCert === 'system' || ['true', '1'].includes(given.get('ssl') ?? '');
  const mode = setting('sslmode') ?? (asksToVerify ? 'verify-full' : 'prefer');
  if (!MODES.includes(mode)) throw new Error(`sslmode must be one of ${MODES.join(', ')}, and not ${mode}`);
  const isUnixSocket = given.get('host')?.startsWith('/') ?? /(@|\/\/)%2F[^@]*$/i.test(address);
  if (mode === 'disable' || isUnixSocket) return { connectionString, encryptions: [false] };

  const [cert, key] = [fileOf('sslcert', 'postgresql.crt'), fileOf('sslkey', 'postgresql.key')].map(
    (path) => path && readFileSync(path),
  );
  const tls = { ...verification(mode, rootCert), cert, key };
  if (mode === 'allow') return { connectionString, encryptions: [false, tls] };
  return { connectionString, encryptions: mode === 'prefer' ? [tls, false] : [tls] };
}
