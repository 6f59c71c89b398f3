import type { ButtonProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { useCan } from '../../lib/session';
import { useEnv, addressOf } from '../../lib/url';
import { ButtonLink } from '../../ui/links';

interface EditorLinkProps extends ButtonProps {
  service: string;
  /** With none, the editor asks for the key. */
  name?: string;
  'aria-label'?: string;
}

/** Opens the rule editor, for those who may use it. */
export function EditorLink({ service, name, ...props }: EditorLinkProps): ReactNode {
  const page = name === undefined ? 'new-rule' : `keys/${encodeURIComponent(name)}/edit`;
  const to = addressOf(useEnv(), `services/${encodeURIComponent(service)}/${page}`);
  return useCan().on('editor', service) && <ButtonLink to={to} {...props} />;
}
