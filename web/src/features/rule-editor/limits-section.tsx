import { Button, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { algorithmOf, ALGORITHMS, BOUNDS, type Algorithm, type Limit } from '@spillway/contract';
import { useState, type ReactNode } from 'react';
import { useLanguage } from '../../lib/i18n';
import { Panel } from '../../ui/page';
import { listAt, withValue, type Draft, type Path } from '../forms/draft';
import { Entry } from '../forms/entry';
import { Field, FieldGrid, HINT_BELOW, MoreFields, SectionFault } from '../forms/field';
import { FieldRow } from '../forms/field-row';
import type { FieldSpec } from '../forms/field-spec';
import { useForm } from '../forms/form';
import { ALGORITHM_FORMS, COMMON, SCOPE, withAlgorithm } from './fields/limits';
import { useEditorText } from './messages';
import { scopeSum } from './scope-sum';

/** A limit may have a thousand, and each is several fields to draw at every key press. */
const FIRST_EXCEPTIONS = 10;

function Exceptions({ at, specs, canAdd }: { at: Path; specs: FieldSpec[]; canAdd: boolean }): ReactNode {
  const t = useEditorText();
  const { draft, set } = useForm();
  const [showsAll, setShowsAll] = useState(false);
  const exceptions = listAt(draft, at);
  const shown = showsAll ? exceptions : exceptions.slice(0, FIRST_EXCEPTIONS);
  if (!canAdd && exceptions.length === 0) return null;
  function add(): void {
    set([...at, exceptions.length], {});
    setShowsAll(true);
  }
  return (
    <Stack gap={8} align="stretch">
      {shown.map((_, index) => (
        <FieldRow
          key={index}
          label={t.exception(index + 1)}
          at={[...at, index]}
          specs={specs}
          onRemove={() => set([...at, index], undefined)}
        />
      ))}
      <SectionFault at={at} />
      <Group gap="xs">
        {shown.length < exceptions.length && (
          <Button size="xs" variant="default" onClick={() => setShowsAll(true)}>
            {t.allExceptions(exceptions.length)}
          </Button>
        )}
        <Button size="xs" variant="default" onClick={add}>
          {t.addException}
        </Button>
      </Group>
    </Stack>
  );
}

function ScopeNote({ limit, instances }: { limit: Draft; instances: number | undefined }): ReactNode {
  const t = useEditorText();
  if (!instances) return instances === 0 && t.noInstances;
  const sum = scopeSum(limit, instances);
  return (
    sum && (
      <Text span inherit c="info" fw={500}>
        {(limit.scope === 'fleet' ? t.perFleet : t.perInstance)(sum, instances)}
      </Text>
    )
  );
}

function LimitForm({
  index,
  limit,
  instances,
}: {
  index: number;
  limit: Draft;
  instances: number | undefined;
}): ReactNode {
  const t = useEditorText();
  const language = useLanguage();
  const { set } = useForm();
  const at = ['limits', index];
  const algorithm = algorithmOf(limit as Partial<Limit> as Limit);
  const form = ALGORITHM_FORMS[algorithm];
  // Arrow keys pass through every algorithm in turn, so fields that one drops are restored until something else is
  // edited.
  const [last, setLast] = useState<{ from: Draft; to: Draft }>();
  function changeTo(next: Algorithm): void {
    const from = last?.to === limit ? last.from : limit;
    const to = withAlgorithm(from, next);
    setLast({ from, to });
    set(at, to);
  }
  return (
    <Entry title={t.limit(index + 1)} at={at}>
      <FieldGrid>
        <NativeSelect
          {...HINT_BELOW}
          label={t.algorithm}
          description={form[language][1]}
          data={ALGORITHMS.map((value) => ({ value, label: ALGORITHM_FORMS[value][language][0] }))}
          value={algorithm}
          onChange={(event) => changeTo(event.currentTarget.value as Algorithm)}
        />
        {form.fields.map((spec) => (
          <Field
            key={spec.name}
            at={at}
            spec={spec}
            note={spec === SCOPE ? <ScopeNote limit={limit} instances={instances} /> : undefined}
          />
        ))}
      </FieldGrid>
      {form.exception && (
        <Exceptions at={[...at, 'exceptions']} specs={form.exception} canAdd={limit.by !== undefined} />
      )}
      <MoreFields at={at} specs={[...form.more, ...COMMON]} />
    </Entry>
  );
}

interface LimitsSectionProps {
  instances: number | undefined;
  /** The limits in force, which are the code's while the draft has none. */
  inForce: Limit[] | undefined;
  footer: ReactNode;
}

export function LimitsSection({ instances, inForce = [], footer }: LimitsSectionProps): ReactNode {
  const t = useEditorText();
  const { draft, set } = useForm();
  const limits = listAt(draft, ['limits']) as Draft[];
  // A rule's limits replace all of the code's, so the first one added brings those along. Their exceptions are not known.
  const kept = limits.length > 0 ? limits : inForce.map((limit) => withValue({ ...limit }, ['exceptions'], undefined));
  const add = (
    <Button
      size="xs"
      variant="default"
      disabled={kept.length >= BOUNDS.limitsPerRule}
      onClick={() => set(['limits'], [...kept, {}])}
    >
      {t.addLimit}
    </Button>
  );
  return (
    <Panel flush title={t.limits} actions={add} footer={footer}>
      {limits.length === 0 && (
        <Text c="dimmed" p="md">
          {t.limitsHint}
        </Text>
      )}
      {limits.map((limit, index) => (
        <LimitForm key={index} index={index} limit={limit} instances={instances} />
      ))}
    </Panel>
  );
}
