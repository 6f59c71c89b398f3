import { Button, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Panel } from '../../ui/page';
import { SectionFault } from './field';
import { useForm } from './form';
import { useFormText } from './messages';

interface OptionalSectionProps {
  name: string;
  title: string;
  /** What it is for, shown while it is absent. */
  hint: string;
  /** What it holds when it is added. */
  start?: object;
  footer?: ReactNode;
  children: ReactNode;
}

/** A top-level section that the draft may have or lack. */
export function OptionalSection({ name, title, hint, start = {}, footer, children }: OptionalSectionProps): ReactNode {
  const t = useFormText();
  const { draft, set } = useForm();
  const isOn = draft[name] !== undefined;
  const verb = isOn ? t.remove : t.add;
  const toggle = (
    <Button
      size="xs"
      variant={isOn ? 'subtle' : 'default'}
      color="quiet"
      aria-label={`${verb}: ${title}`}
      onClick={() => set([name], isOn ? undefined : start)}
    >
      {verb}
    </Button>
  );
  return (
    <Panel title={title} actions={toggle} footer={footer}>
      {isOn ? (
        <Stack gap="md">
          {children}
          <SectionFault at={[name]} />
        </Stack>
      ) : (
        <Text c="dimmed">{hint}</Text>
      )}
    </Panel>
  );
}
