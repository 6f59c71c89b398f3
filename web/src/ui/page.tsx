import { Box, Group, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import { Fragment, useId, type ReactNode } from 'react';
import { useEnv } from '../lib/url';
import { useCommonText } from './messages';
import classes from './ui.module.css';

interface PageProps {
  title: string;
  /** Beside the title, such as a state. */
  badges?: ReactNode;
  lead?: ReactNode;
  /** Links to the pages above this one. */
  crumbs?: ReactNode[];
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badges, lead, crumbs, actions, children }: PageProps): ReactNode {
  const t = useCommonText();
  useDocumentTitle(`${title} · ${useEnv()} · Spillway`);
  return (
    <Stack gap="md">
      <Group justify="space-between" align="flex-end" gap="sm">
        <Box miw={0} flex="1 1 280px">
          {crumbs && (
            <Group component="nav" aria-label={t.breadcrumbs} gap={6} c="dimmed" mb={2}>
              {crumbs.map((crumb, at) => (
                <Fragment key={at}>
                  {crumb}
                  <span aria-hidden>/</span>
                </Fragment>
              ))}
            </Group>
          )}
          <Group gap="4px 10px">
            <Title order={1} miw={0}>
              {title}
            </Title>
            {badges}
          </Group>
          {lead && (
            <Text component="div" c="dimmed" mt={2}>
              {lead}
            </Text>
          )}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

interface PanelProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or rows. */
  flush?: boolean;
  /** Below the body, with no padding. */
  footer?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, actions, flush, footer, children }: PanelProps): ReactNode {
  const titleId = useId();
  return (
    <section className={classes.panel} aria-labelledby={title ? titleId : undefined}>
      {title && (
        <Group className={classes.panelHead} justify="space-between" gap="xs">
          <Title order={2} id={titleId}>
            {title}
          </Title>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      )}
      <Box p={flush ? 0 : 'md'}>{children}</Box>
      {footer}
    </section>
  );
}

/** One of a flush panel's rows. */
export function Row({ children }: { children: ReactNode }): ReactNode {
  return <div className={classes.row}>{children}</div>;
}

/** Labelled values. One with nothing to show is left out. */
export function Facts({ items }: { items: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className={classes.facts}>
      {items
        .filter(([, value]) => value === 0 || Boolean(value))
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

interface ColumnsProps {
  /** Heads the narrow column, and comes first on a small screen. */
  first?: ReactNode;
  side: ReactNode;
  children: ReactNode;
}

/** A main column with a narrow one beside it, or below it on a small screen. */
export function Columns({ first, side, children }: ColumnsProps): ReactNode {
  return (
    <div className={classes.columns}>
      <Stack className={classes.first}>{first}</Stack>
      <Stack className={classes.wide}>{children}</Stack>
      <Stack>{side}</Stack>
    </div>
  );
}
