import type { Grant, LinkPurpose, Token } from '@spillway/contract';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('people')
export class PersonRow {
  @PrimaryColumn('text') id!: string;
  @Column('text') email!: string;
  @Column('text') name!: string;
  @Column('text', { name: 'password_hash', nullable: true }) passwordHash!: string | null;
  /** The issuer and subject by which the OpenID Connect provider knows this person. */
  @Column('text', { name: 'oidc_identity', nullable: true }) oidcIdentity!: string | null;
  @Column('json') grants!: Grant[];
  @Column('boolean') disabled!: boolean;
  @Column('integer') version!: number;
  @Column('timestamptz', { name: 'last_sign_in_at', nullable: true }) lastSignInAt!: Date | null;
}

@Entity('sessions')
export class SessionRow {
  @PrimaryColumn('text') hash!: string;
  @Column('text', { name: 'person_id' }) personId!: string;
  @Column('timestamptz', { name: 'expires_at' }) expiresAt!: Date;
}

@Entity('links')
export class LinkRow {
  @PrimaryColumn('text') hash!: string;
  @Column('text') purpose!: LinkPurpose;
  /** Null for the set-up link, whose person does not exist yet. */
  @Column('text', { name: 'person_id', nullable: true }) personId!: string | null;
  @Column('timestamptz', { name: 'expires_at' }) expiresAt!: Date;
}

export interface TokenSecret {
  hash: string;
  expiresAt: string | null;
}

@Entity('tokens')
export class TokenRow {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  @Column('text') kind!: Token['kind'];
  /** The current one first, then those that a rotation is phasing out. */
  @Column('json') secrets!: [TokenSecret, ...TokenSecret[]];
  @Column('text') hint!: string;
  @Column('text', { nullable: true }) lifetime!: string | null;
  @Column('text', { nullable: true }) env!: string | null;
  @Column('text', { nullable: true }) service!: string | null;
  @Column('json') grants!: Grant[];
  /**
   * The person whose roles cap an API token. An SDK token has none, so that it keeps working after its maker leaves.
   */
  @Column('text', { name: 'owner_id', nullable: true }) ownerId!: string | null;
  /** The stored token with which an API token was made. Revoking that one revokes this one. */
  @Column('text', { name: 'parent_id', nullable: true }) parentId!: string | null;
  @Column('text', { name: 'created_by' }) createdBy!: string;
  @Column('timestamptz', { name: 'created_at' }) createdAt!: Date;
  @Column('timestamptz', { name: 'last_used_at', nullable: true }) lastUsedAt!: Date | null;
}

export const ACCESS_ENTITIES = [PersonRow, SessionRow, LinkRow, TokenRow];
