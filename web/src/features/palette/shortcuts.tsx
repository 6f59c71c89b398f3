import { Kbd } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { useNavigate } from '@tanstack/react-router';
import { useRef, type ReactNode } from 'react';
import { useLanguage } from '../../lib/i18n';
import { useEnv, addressOf } from '../../lib/url';
import { Dialog, openDialog } from '../../ui/dialog';
import { NAVIGATION } from '../../ui/navigation';
import { Facts } from '../../ui/page';
import { usePaletteText } from './messages';

const SECOND_KEY_MS = 1500;
const keyed = Object.values(NAVIGATION)
  .flat()
  .filter(({ key }) => key);

export function ShortcutsDialog(): ReactNode {
  const t = usePaletteText();
  const language = useLanguage();
  return (
    <Dialog title={t.shortcuts}>
      <Facts
        items={[
          [
            t.palette,
            <>
              <Kbd>Ctrl</Kbd> / <Kbd>⌘</Kbd> + <Kbd>K</Kbd>
            </>,
          ],
          [t.searchPage, <Kbd>/</Kbd>],
          ...keyed.map((page): [string, ReactNode] => [
            page[language],
            <>
              <Kbd>g</Kbd> {t.then} <Kbd>{page.key}</Kbd>
            </>,
          ]),
          [t.shortcuts, <Kbd>?</Kbd>],
        ]}
      />
    </Dialog>
  );
}

/** No shortcut changes anything: each only goes somewhere. */
export function useShortcuts(): void {
  const env = useEnv();
  const navigate = useNavigate();
  const goUntil = useRef(0);
  useWindowEvent('keydown', (event) => {
    const busy =
      event.target instanceof Element && event.target.closest('input, textarea, select, [role=dialog], [role=menu]');
    if (busy || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = event.timeStamp < goUntil.current && keyed.find(({ key }) => key === event.key);
    goUntil.current = event.key === 'g' ? event.timeStamp + SECOND_KEY_MS : 0;
    if (page) void navigate({ to: addressOf(env, page.path) });
    if (event.key === '?') openDialog(<ShortcutsDialog />);
    const search = event.key === '/' && document.querySelector<HTMLElement>('main input[type=search]');
    if (search) {
      event.preventDefault();
      search.focus();
    }
  });
}
