import { Anchor, Divider, Stack } from '@mantine/core';
import { SECTIONS, type RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useCommonText } from '../../ui/messages';
import { Facts, Panel } from '../../ui/page';
import { Time } from '../../ui/time';
import { UnenforcedNotice, useEnforcement } from '../code/enforcement';
import { RuleSentence } from '../rule-sentence/rule-sentence';
import { useSwitchText } from '../switches/messages';
import { useKeyText } from './messages';

export function AboutPanel({ view: { service, rule, state, version, updatedAt } }: { view: RuleView }): ReactNode {
  const t = useKeyText();
  const switchText = useSwitchText();
  const common = useCommonText();
  const { enforced, warnings } = useEnforcement(service, rule);
  const isAllCut = warnings.length > 0 && SECTIONS.every((section) => enforced[section] === undefined);
  return (
    <Panel title={t.about}>
      <Stack gap="xs">
        {!isAllCut && <RuleSentence rule={enforced} />}
        <UnenforcedNotice warnings={warnings} />
      </Stack>
      <Divider my="sm" color="var(--border)" />
      <Facts
        items={[
          [switchText.owner, rule.owner],
          [switchText.usersSee, rule.effect],
          [
            t.runbook,
            rule.runbook && (
              <Anchor href={rule.runbook} target="_blank" rel="noreferrer">
                {rule.runbook.replace(/^https?:\/\//, '')}
              </Anchor>
            ),
          ],
          [switchText.exercised, state.lastExercisedAt ? <Time at={state.lastExercisedAt} as="ago" /> : common.never],
          [
            t.version,
            <>
              {version} · <Time at={updatedAt} as="ago" />
            </>,
          ],
        ]}
      />
    </Panel>
  );
}
