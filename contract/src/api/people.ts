import * as z from 'zod';
import { reasonText, section } from '../values/fields.js';
import { emailField, grantSchema, grantsField, personName } from './access.js';
import { API, endpoint } from './endpoint.js';
import { expectedVersion, instant } from './shapes.js';

const personSchema = z
  .object({
    id: z.string(),
    email: z.string(),
    name: z.string(),
    /** `invited` until the first sign-in. */
    status: z.enum(['invited', 'active', 'disabled']),
    /** Only those within what the caller is an admin of. */
    grants: z.array(grantSchema),
    version: z.number(),
    lastSignInAt: instant.nullable(),
  })
  .meta({ id: 'Person' });
export type Person = z.output<typeof personSchema>;

/** Shown once. Spillway sends no mail: whoever asked passes the link on. */
const linkAnswer = z.object({ link: z.string(), expiresAt: instant });
export type OneTimeLink = z.output<typeof linkAnswer>;

const PERSON_PATH = `${API}/people/:id` as const;

export const peopleApi = {
  list: endpoint({
    method: 'GET',
    path: `${API}/people`,
    summary: 'List people',
    access: 'some-admin',
    response: z.object({ items: z.array(personSchema) }),
  }),
  invite: endpoint({
    method: 'POST',
    path: `${API}/people`,
    summary: 'Add a person, and make the link with which they choose a password',
    access: 'admin',
    body: section({ email: emailField, name: personName.optional(), grants: grantsField }),
    response: linkAnswer.extend({ person: personSchema }),
  }),
  setGrants: endpoint({
    method: 'PUT',
    path: `${PERSON_PATH}/grants`,
    summary: "Replace a person's roles within what the caller is an admin of",
    access: 'some-admin',
    body: section({ grants: grantsField, expectedVersion: expectedVersion.optional(), reason: reasonText }),
    response: personSchema,
  }),
  setDisabled: endpoint({
    method: 'PUT',
    path: `${PERSON_PATH}/disabled`,
    summary: 'Disable a person, with their sessions and API tokens, or enable them again',
    access: 'admin',
    body: section({ disabled: z.boolean(), reason: reasonText }),
    response: personSchema,
  }),
  resetPassword: endpoint({
    method: 'POST',
    path: `${API}/password-resets`,
    summary: 'Make a link with which a person chooses a new password. It replaces their earlier links',
    access: 'admin',
    body: section({ email: emailField }),
    response: linkAnswer,
  }),
};
