import { Anchor, Divider } from '@mantine/core';
import type { RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useCommonText } from '../../ui/messages';
import { Facts, Panel } from '../../ui/page';
import { Time } from '../../ui/time';
import { RuleSentence } from '../rule-sentence/rule-sentence';
import { useSwitchText } from '../switches/messages';
import { useKeyText } from './messages';

export function AboutPanel({ view: { rule, state, version, updatedAt } }: { view: RuleView }): ReactNode {
  const t = useKeyText();
  const switchText = useSwitchText();
  const common = useCommonText();
  return (
    <Panel title={t.about}>
      <RuleSentence rule={rule} />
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
