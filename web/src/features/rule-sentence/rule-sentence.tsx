import { Stack, Text } from '@mantine/core';
import type { Rule } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useLanguage } from '../../lib/i18n';
import { describeRule } from './sentence';
import { SENTENCE_WORDS } from './sentence-words';

/** A rule read back in plain words. */
export function RuleSentence({ rule }: { rule: Rule }): ReactNode {
  return (
    <Stack gap={8}>
      {describeRule(rule, SENTENCE_WORDS[useLanguage()]).map((sentence, at) => (
        <Text key={at}>{sentence}</Text>
      ))}
    </Stack>
  );
}
