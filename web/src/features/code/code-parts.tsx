import { Group, Stack, Text } from '@mantine/core';
import type { CodePart, KeyInCode, Rule } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useLanguage } from '../../lib/i18n';
import { Tag } from '../../ui/tags';
import { describeRule } from '../rule-sentence/sentence';
import { SENTENCE_WORDS } from '../rule-sentence/sentence-words';
import { useCodeText } from './messages';

const TONES = { kept: 'info', replaced: 'quiet', ignored: 'warn' } as const;

function useSentences(part: Rule): string[] {
  const t = useCodeText();
  const language = useLanguage();
  if (part.degrade?.by) return [t.by(part.degrade.by)];
  if (part.degrade?.tier) return [t.tier(part.degrade.tier)];
  if (part.fallback?.on) return [t.only(part.fallback.on)];
  return describeRule(part, SENTENCE_WORDS[language]);
}

export function Part({ part: { rule, status } }: { part: Pick<CodePart, 'rule' | 'status'> }): ReactNode {
  const t = useCodeText();
  return useSentences(rule).map((sentence, at) => (
    <Group key={at} role="listitem" gap={8} wrap="nowrap" align="baseline">
      <Text span flex="none">
        <Tag tone={TONES[status]}>{t.statuses[status]}</Tag>
      </Text>
      <Text span miw={0} c={status === 'kept' ? undefined : 'dimmed'}>
        {sentence}
      </Text>
    </Group>
  ));
}

interface CodePartsProps {
  code: KeyInCode;
  /** Picks the parts to show from one version's rule. */
  partsOf: (inCode: Rule) => CodePart[];
}

/** Parts of a key's rule in code, in words. Where instances disagree on them, each version names its instances. */
export function CodeParts({ code, partsOf }: CodePartsProps): ReactNode {
  const t = useCodeText();
  const versions = code.versions.map((version) => ({ ...version, parts: partsOf(version.rule) }));
  const agree = new Set(versions.map(({ parts }) => JSON.stringify(parts))).size === 1;
  return (agree ? versions.slice(0, 1) : versions).map(({ parts, count, instances }, at) => (
    <Stack key={at} gap={6}>
      {!agree && (
        <Text size="xs" fw={600}>
          {t.on(count, instances)}
        </Text>
      )}
      {parts.length === 0 ? (
        <Text c="dimmed">{t.nothing}</Text>
      ) : (
        <Stack gap={6} role="list">
          {parts.map((part) => (
            <Part key={part.name} part={part} />
          ))}
        </Stack>
      )}
    </Stack>
  ));
}
