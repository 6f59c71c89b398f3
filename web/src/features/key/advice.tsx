import { adviceApi, type Advice } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useApi } from '../../lib/query';
import type { Target } from '../../lib/target';
import { useFormat } from '../../lib/use-format';
import { Notice } from '../../ui/states';
import { useServiceText } from '../services/messages';
import { useKeyText } from './messages';

export function AdviceList({ target }: { target: Target }): ReactNode {
  const t = useKeyText();
  const serviceText = useServiceText();
  const { duration } = useFormat();
  function textOf(advice: Advice): string {
    switch (advice.code) {
      case 'timeout-too-low':
        return t.timeoutTooLow(
          duration(advice.timeoutMs),
          duration(advice.meanMs),
          duration(advice.suggestedMs[0]),
          duration(advice.suggestedMs[1]),
        );
      case 'sample-never-reached':
        return t.sampleNeverReached[advice.guard](advice.minCalls, duration(advice.windowMs), advice.peakCalls);
      case 'never-checked':
        return `${t.neverChecked} ${advice.similarTo === undefined ? '' : serviceText.typo(advice.similarTo)}`;
    }
  }
  return useApi(adviceApi.get, target).data?.items.map((advice) => (
    <Notice key={`${advice.code} ${advice.field}`} tone="info" title={t.advice}>
      {textOf(advice)}
    </Notice>
  ));
}
