import { MultiSelect, Select } from '@mantine/core';
import type { RuleView } from '@spillway/contract';
import type { ReactNode } from 'react';
import { useCommonText } from '../../ui/messages';
import { listAt, valueAt, type Path } from '../forms/draft';
import { useFault, useForm } from '../forms/form';
import { nameOf } from '../key-state/holds';
import { usePlanText } from './messages';
import { splitName } from './plan-draft';

type Named = Pick<RuleView, 'service' | 'key'>;

export interface PickerProps {
  at: Path;
  rules: RuleView[];
}

/** An environment may have thousands of keys, so only the best matches are drawn. */
const SEARCHED = { searchable: true, limit: 30, selectFirstOptionOnChange: true } as const;

const namesOf = (rules: RuleView[], chosen: string[]): string[] => [...new Set([...rules.map(nameOf), ...chosen])];

/** Edits the list of keys at `at`. */
export function KeysPicker({ at, rules }: PickerProps): ReactNode {
  const t = usePlanText();
  const { draft, tried, set } = useForm();
  const fault = useFault(at);
  const chosen = (listAt(draft, at) as Named[]).map(nameOf);
  return (
    <MultiSelect
      {...SEARCHED}
      hidePickedOptions
      label={t.keys}
      placeholder={t.findKey}
      nothingFoundMessage={t.noKey}
      data={namesOf(rules, chosen)}
      value={chosen}
      error={tried && fault && (chosen.length === 0 ? t.chooseKey : fault)}
      onChange={(names) => set(at, names.map(splitName))}
    />
  );
}

/** Edits the `service` and `key` of the section at `at`. */
export function KeyPicker({ at, rules, onPick }: PickerProps & { onPick?: (picked: Named) => void }): ReactNode {
  const t = usePlanText();
  const { draft, tried, set } = useForm();
  const section = valueAt(draft, at) as Partial<Named>;
  const chosen = section.key ? [nameOf(section as Named)] : [];
  function pick(name: string | null): void {
    if (name === null) return;
    set(at, { ...section, ...splitName(name) });
    onPick?.(splitName(name));
  }
  return (
    <Select
      {...SEARCHED}
      label={useCommonText().key}
      placeholder={t.findKey}
      nothingFoundMessage={t.noKey}
      data={namesOf(rules, chosen)}
      value={chosen[0] ?? null}
      error={tried && chosen.length === 0 && t.chooseKey}
      onChange={pick}
    />
  );
}
