import { Text } from '@mantine/core';
import { environmentsApi, suggest } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import { useServiceText } from './messages';

/** Questions a new service name that looks like a misspelling of an existing one. */
export function SimilarService({ env, name }: { env: string; name: string }): ReactNode {
  const t = useServiceText();
  const known = useApi(environmentsApi.listServices, { env }).data?.items.map((service) => service.name) ?? [];
  const similar = name === '' || known.includes(name) ? undefined : suggest(name, known);
  return (
    similar !== undefined && (
      <Text role="status" size="sm" fw={600}>
        {t.similar(name, similar)}
      </Text>
    )
  );
}
