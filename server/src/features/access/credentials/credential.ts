import type { Actor } from '../../../platform/actor.js';
import { earliest } from '../../../platform/time.js';
import { intersect } from '../grants.js';
import type { PersonRow, SessionRow, TokenRow } from '../rows.js';

/** What a secret stands for. */
export interface Credential {
  hash: string;
  actor: Actor;
  /** In epoch milliseconds; Infinity for never. */
  expiresAt: number;
}

export interface AccessRows {
  people: PersonRow[];
  sessions: SessionRow[];
  tokens: TokenRow[];
}

export function personActor({ id, email, grants }: PersonRow): Actor {
  return { kind: 'person', id, name: email, grants, personId: id };
}

function tokenActor({ id, name, env, service, grants }: TokenRow, owner: PersonRow | undefined): Actor {
  // The suffix keeps a token from looking like a person in the audit log.
  const token = { kind: 'token', id, name: `${name} (token${owner ? ` of ${owner.email}` : ''})` } as const;
  if (env !== null && service !== null) return { ...token, grants: [], sdk: { env, service } };
  return { ...token, grants: owner ? intersect(grants, owner.grants) : grants, personId: owner?.id };
}

/** Every session and token, but those of disabled people. */
export function credentialsOf({ people, sessions, tokens }: AccessRows): Credential[] {
  const enabled = new Map(people.filter(({ disabled }) => !disabled).map((person) => [person.id, person]));
  const ofSessions = sessions.flatMap(({ hash, personId, expiresAt }) => {
    const person = enabled.get(personId);
    return person ? { hash, actor: personActor(person), expiresAt: expiresAt.getTime() } : [];
  });
  const ofTokens = tokens.flatMap((token) => {
    const owner = token.ownerId === null ? undefined : enabled.get(token.ownerId);
    if (token.ownerId !== null && owner === undefined) return [];
    return token.secrets.map(({ hash, expiresAt }) => ({
      hash,
      actor: tokenActor(token, owner),
      expiresAt: earliest(expiresAt) ?? Infinity,
    }));
  });
  return [...ofSessions, ...ofTokens];
}
