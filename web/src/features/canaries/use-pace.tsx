import { SimpleGrid, Stack, Text } from '@mantine/core';
import { CANARY_DEFAULTS, canaryPace, section } from '@spillway/contract';
import { useState, type ReactNode } from 'react';
import { Choice } from '../../ui/choice';
import { Fields } from '../forms/field';
import type { FieldSpec } from '../forms/field-spec';
import { FormProvider } from '../forms/form';
import { useDraft } from '../forms/use-editor';
import { useCanaryText } from './messages';

const paceSchema = section(canaryPace);

const PACE: FieldSpec[] = [
  {
    name: 'steps',
    kind: 'shares',
    byDefault: CANARY_DEFAULTS.steps.join(', '),
    en: ['Shares of the instances'],
    zh: ['实例比例'],
  },
  { name: 'stepEvery', byDefault: CANARY_DEFAULTS.stepEvery, en: ['Step every'], zh: ['步骤间隔'] },
  { name: 'tolerance', byDefault: CANARY_DEFAULTS.tolerance, en: ['Roll back if worse by'], zh: ['回滚阈值'] },
];

interface Pace {
  isCanary: boolean;
  /** Undefined while a field has a fault. */
  body: { steps?: string[]; stepEvery?: string; tolerance?: string } | undefined;
  fields: ReactNode;
}

/** The choice between saving at once and a canary, which needs something saved to go back to. */
export function usePace(instances: number | undefined, exists: boolean): Pace {
  const t = useCanaryText();
  const [way, setWay] = useState<'atOnce' | 'canary'>('atOnce');
  const editor = useDraft(paceSchema);
  const isCanary = way === 'canary';
  const fields = (
    <Stack gap={8}>
      {exists && Boolean(instances) && (
        <Choice
          label={t.delivery}
          value={way}
          onChange={setWay}
          options={[
            ['atOnce', t.atOnce],
            ['canary', t.canary],
          ]}
        />
      )}
      {instances !== undefined && <Text c="dimmed">{isCanary ? t.canaryHint : t.reaches(instances)}</Text>}
      {isCanary && (
        <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="xs">
          <FormProvider form={editor}>
            <Fields specs={PACE} />
          </FormProvider>
        </SimpleGrid>
      )}
    </Stack>
  );
  return { isCanary, body: editor.valid, fields };
}
