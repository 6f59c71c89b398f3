import { Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { Fragment, type ReactNode } from 'react';
import { useLanguage } from '../lib/i18n';
import { useCan } from '../lib/session';
import { useEnv, addressOf } from '../lib/url';
import { NAVIGATION } from '../ui/navigation';
import { useShellText } from './messages';
import classes from './shell.module.css';

export function Menu({ className, onGo }: { className?: string; onGo?: () => void }): ReactNode {
  const t = useShellText();
  const language = useLanguage();
  const env = useEnv();
  const can = useCan();
  return (
    <nav aria-label={t.menu} className={className}>
      {(['operate', 'review', 'manage'] as const).map((group) => {
        const allowed = NAVIGATION[group].filter(({ role }) => !role || can.somewhere(role));
        return (
          <Fragment key={group}>
            {allowed.length > 0 && (
              <Text size="xs" c="dimmed" fw={500} px={10} mt={14} mb={4}>
                {t.groups[group]}
              </Text>
            )}
            {allowed.map(({ path, icon: Glyph, [language]: label }) => (
              <Link
                key={path}
                to={addressOf(env, path)}
                activeOptions={{ exact: path === '', includeSearch: false }}
                className={classes.link}
                onClick={onGo}
              >
                <Glyph size={18} stroke={1.7} aria-hidden />
                {label}
              </Link>
            ))}
          </Fragment>
        );
      })}
    </nav>
  );
}
