import { oneOf, ROLES, type Role } from '@spillway/contract';
import * as z from 'zod';
import type { Config } from '../../../platform/config.js';

const isLoopback = ({ hostname }: URL): boolean => ['localhost', '127.0.0.1', '[::1]'].includes(hostname);

function isSafeIssuer(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url)));
}

const text = z.string().trim();
const ISSUER = 'must be an https address like https://accounts.example.com (http only on loopback)';

const CLIENT_AUTHS = ['client_secret_basic', 'client_secret_post'] as const;

const VARIABLES = {
  SPILLWAY_OIDC_ISSUER: text.refine(isSafeIssuer, ISSUER).optional(),
  SPILLWAY_OIDC_CLIENT_ID: text.optional(),
  SPILLWAY_OIDC_CLIENT_SECRET: text.optional(),
  SPILLWAY_OIDC_CLIENT_AUTH: oneOf(CLIENT_AUTHS).optional(),
  SPILLWAY_OIDC_LABEL: text.optional(),
  SPILLWAY_OIDC_DOMAINS: text.toLowerCase().default(''),
  SPILLWAY_OIDC_ROLE: oneOf(ROLES.filter((role) => role !== 'admin')).optional(),
  SPILLWAY_OIDC_TRUST_EMAIL: z.stringbool('must be true or false').default(false),
};

export interface OidcSettings {
  issuer: URL;
  clientId: string;
  clientSecret?: string;
  /** For a provider that lists both methods and allows each client only one. */
  clientAuth?: (typeof CLIENT_AUTHS)[number];
  label: string;
  /** People at these domains may join without an invitation, and get `role` everywhere, if there is one. */
  domains: string[];
  role?: Role;
  /** For a provider that vouches for every address but does not send `email_verified`. */
  trustsEmail: boolean;
}

export function readOidcSettings(config: Config): OidcSettings | undefined {
  const variables = config.read(VARIABLES);
  const { SPILLWAY_OIDC_ISSUER: issuer, SPILLWAY_OIDC_CLIENT_ID: clientId } = variables;
  if (issuer === undefined && clientId === undefined) return undefined;
  if (issuer === undefined || clientId === undefined) {
    throw new Error('SPILLWAY_OIDC_ISSUER and SPILLWAY_OIDC_CLIENT_ID must be set together');
  }
  return {
    issuer: new URL(issuer),
    clientId,
    clientSecret: variables.SPILLWAY_OIDC_CLIENT_SECRET,
    clientAuth: variables.SPILLWAY_OIDC_CLIENT_AUTH,
    label: variables.SPILLWAY_OIDC_LABEL ?? new URL(issuer).hostname,
    domains: variables.SPILLWAY_OIDC_DOMAINS.split(/[\s,@]+/).filter(Boolean),
    role: variables.SPILLWAY_OIDC_ROLE,
    trustsEmail: variables.SPILLWAY_OIDC_TRUST_EMAIL,
  };
}
