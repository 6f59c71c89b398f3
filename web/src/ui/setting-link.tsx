import type { ReactNode } from 'react';
import { useEnv } from '../lib/url';
import { TextLink } from './links';
import { Name } from './tags';

/** With no service, it is the shared setting. `full` names the service too. */
export function SettingLink({ service, name, full }: { service?: string; name: string; full?: boolean }): ReactNode {
  return (
    <TextLink to="/envs/$env/settings/edit" params={{ env: useEnv() }} search={{ service, key: name }}>
      <Name>{full && service ? `${service}/${name}` : name}</Name>
    </TextLink>
  );
}
