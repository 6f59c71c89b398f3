import { NativeSelect } from '@mantine/core';
import { environmentsApi } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useApi } from '../lib/query';
import { useEnv, useUrlState } from '../lib/url';
import { useCommonText } from './messages';

/** Keeps the chosen service in the address, as `service`. `none` names the choice of no service. */
export function ServiceFilter({ none }: { none?: string }): ReactNode {
  const t = useCommonText();
  const [{ service = '' }, setUrl] = useUrlState();
  const known = useApi(environmentsApi.listServices, { env: useEnv() }).data?.items ?? [];
  const names = new Set(['', ...known.map(({ name }) => name), service]);
  return (
    <NativeSelect
      aria-label={t.service}
      w={170}
      value={service}
      onChange={(event) => setUrl({ service: event.currentTarget.value })}
    >
      {[...names].map((name) => (
        <option key={name} value={name}>
          {name || (none ?? t.allServices)}
        </option>
      ))}
    </NativeSelect>
  );
}
