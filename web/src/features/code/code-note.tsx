import { Checkbox, Stack, Text } from '@mantine/core';
import { codeParts, SECTIONS, type KeyInCode, type Rule, type Section } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useForm } from '../forms/form';
import classes from './code.module.css';
import { CodeParts } from './code-parts';
import { useCodeText } from './messages';

/** In one section of the rule editor: what the code sets there, and the switch that turns it off. */
export function CodeNote({ code, section }: { code: KeyInCode | undefined; section: Section }): ReactNode {
  const t = useCodeText();
  const { draft, set } = useForm();
  const { ignoreCode = [] } = draft as Rule;
  const inCode = code?.versions.map(({ rule }) => rule).filter((rule) => rule[section] !== undefined) ?? [];
  if (inCode.length === 0 && !ignoreCode.includes(section)) return null;
  const hasExceptions =
    section === 'limits' && inCode.some(({ limits }) => limits?.some((each) => 'exceptions' in each));
  function switchOff(isOff: boolean): void {
    const next = SECTIONS.filter((each) => (each === section ? isOff : ignoreCode.includes(each)));
    set(['ignoreCode'], next.length > 0 ? next : undefined);
  }
  return (
    <Stack gap="xs" className={classes.note} role="group" aria-label={t.title}>
      <Text size="xs" c="dimmed" fw={600}>
        {t.title}
      </Text>
      {code && (
        <CodeParts code={code} partsOf={(rule) => codeParts(rule, draft).filter((part) => part.section === section)} />
      )}
      {hasExceptions && (
        <Text size="xs" c="dimmed">
          {t.exceptionsStay}
        </Text>
      )}
      <Checkbox
        label={t.switchOff}
        checked={ignoreCode.includes(section)}
        onChange={(event) => switchOff(event.currentTarget.checked)}
      />
    </Stack>
  );
}
