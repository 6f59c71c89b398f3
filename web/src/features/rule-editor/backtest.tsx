import { Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { triggersApi, type Backtest as Result, type Degrade } from '@spillway/contract';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import { useApi } from '../../lib/query';
import type { Target } from '../../lib/target';
import { useFormat } from '../../lib/use-format';
import { Choice } from '../../ui/choice';
import { Loaded } from '../../ui/states';
import { Time } from '../../ui/time';
import classes from '../forms/forms.module.css';
import { Readings } from '../triggers/trigger-why';
import { useConditionText } from './condition-messages';

const TimeChart = lazy(async () => ({ default: (await import('../../ui/time-chart')).TimeChart }));

const LATEST_MOVES = 30;

function degradedSpans({ moves, to }: Result): { from: number; to: number; tone: 'auto' }[] {
  return moves.flatMap(({ at, percent }, index) =>
    percent > 0 ? [{ from: Date.parse(at), to: Date.parse(moves[index + 1]?.at ?? to), tone: 'auto' as const }] : [],
  );
}

function Verdict({ result: { fired, degradedMs, unknownMs, curves } }: { result: Result }): ReactNode {
  const t = useConditionText();
  const format = useFormat();
  const isMeasured = curves.some(({ values }) => values.some((value) => value !== null));
  if (fired === 0 && !isMeasured)
    return (
      <Text role="status" fw={600}>
        {t.nothingToJudge}
      </Text>
    );
  return (
    <Text role="status">
      <Text span fw={600} c={fired > 0 ? 'auto' : undefined}>
        {fired > 0 ? t.fired(fired, format.duration(degradedMs)) : t.neverFired}
      </Text>{' '}
      {unknownMs > 0 && (
        <Text span c="dimmed">
          {t.unknownFor(format.duration(unknownMs))}
        </Text>
      )}
    </Text>
  );
}

function BacktestSummary({ result }: { result: Result }): ReactNode {
  const t = useConditionText();
  const format = useFormat();
  const { times, curves, moves } = result;
  const spell = { percent: format.percent, ms: format.duration, number: format.count };
  return (
    <Stack gap="xs">
      <Verdict result={result} />
      {curves.map(({ metric, unit, threshold, values }, at) => (
        <Suspense key={at}>
          <TimeChart
            label={metric}
            times={times}
            format={spell[unit]}
            series={[
              { label: t.measured, tone: 'info', values },
              { label: t.threshold, tone: 'bad', values: times.map(() => threshold) },
            ]}
            spans={degradedSpans(result)}
            marks={moves.map((move) => ({
              at: Date.parse(move.at),
              label: format.percent(move.percent),
              tone: 'auto',
            }))}
          />
        </Suspense>
      ))}
      {moves.length > 0 && (
        <>
          <Text size="xs" c="dimmed">
            {t.caveat}
          </Text>
          <details className={classes.more}>
            <summary>{t.moves(moves.length)}</summary>
            {moves.slice(-LATEST_MOVES).map((move, at) => (
              <Box key={at} mb={8}>
                <Text>
                  <Time at={move.at} /> · {t.move[move.action](format.percent(move.percent))}
                </Text>
                <Readings readings={move.readings} />
              </Box>
            ))}
          </details>
        </>
      )}
    </Stack>
  );
}

/** Runs the draft trigger over the key's stored metrics, a moment after typing stops. */
export function Backtest({
  target,
  degrade,
  outdated,
}: {
  target: Target;
  degrade: Degrade;
  outdated: boolean;
}): ReactNode {
  const t = useConditionText();
  const [last, setLast] = useState('1h');
  const typed = JSON.stringify({ ...target, body: { degrade, last } });
  const [settled] = useDebouncedValue(typed, 400);
  const input = JSON.parse(settled) as Target & { body: { degrade: Degrade; last: string } };
  const query = useApi(triggersApi.backtest, input, {
    topics: [],
    keepPrevious: true,
    everyMs: last === '5m' ? 3000 : false,
  });
  const isBehind = outdated || typed !== settled || query.isPlaceholderData;
  return (
    <Box component="section" aria-label={t.backtest} aria-busy={isBehind} p="sm" bd="1px solid var(--border)" bdrs={8}>
      <Group justify="space-between" gap="xs" mb={6}>
        <Title order={3}>{outdated ? t.ofLastValid : t.backtest}</Title>
        <Choice bare label={t.range} value={last} options={Object.entries(t.ranges)} onChange={setLast} />
      </Group>
      <Box style={{ filter: isBehind ? 'grayscale(1)' : undefined }}>
        <Loaded query={query}>{(result) => <BacktestSummary result={result} />}</Loaded>
      </Box>
    </Box>
  );
}
