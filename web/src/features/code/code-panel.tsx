import { Stack, Text } from '@mantine/core';
import { codeParts, lostFromCode, type CodePart, type KeyInCode, type Rule } from '@spillway/contract';
import type { ReactNode } from 'react';
import { Panel } from '../../ui/page';
import { Notice } from '../../ui/states';
import { CodeParts } from './code-parts';
import { useCodeText } from './messages';

/** Says when the code that is shown is not that of every instance. */
export function CodeCaveats({ code: { versions, unknown } }: { code: KeyInCode }): ReactNode {
  const t = useCodeText();
  return (
    <>
      {versions.length > 1 && <Notice tone="warn">{t.disagree}</Notice>}
      {unknown > 0 && <Text c="dimmed">{t.unknown(unknown)}</Text>}
      {versions.length + unknown === 0 && <Text c="dimmed">{t.nobody}</Text>}
    </>
  );
}

/** All that a key's code sets, and what the server's rule does to each part. */
export function CodePanel({ code, served }: { code: KeyInCode; served: Rule }): ReactNode {
  const t = useCodeText();
  const setsAnything = code.versions.some(({ rule }) => Object.keys(rule).length > 0);
  return (
    <Panel title={t.title}>
      <Stack gap="sm">
        <CodeCaveats code={code} />
        <CodeParts code={code} partsOf={(inCode) => codeParts(inCode, served)} />
        {setsAnything && (
          <Text size="xs" c="dimmed">
            {t.hint}
          </Text>
        )}
      </Stack>
    </Panel>
  );
}

/** Before a save: the parts from code that are in force today and would no longer be. */
export function LostFromCode({ code, before, after }: { code: KeyInCode; before: Rule; after: Rule }): ReactNode {
  const t = useCodeText();
  const lost = (inCode: Rule): CodePart[] => lostFromCode(inCode, before, after);
  const losing = code.versions.filter(({ rule }) => lost(rule).length > 0);
  if (losing.length === 0) return null;
  return (
    <Notice tone="warn" title={t.lost}>
      <Stack gap="sm">
        <CodeParts code={{ ...code, versions: losing }} partsOf={lost} />
      </Stack>
    </Notice>
  );
}
