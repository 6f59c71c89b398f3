import { LIVE_EVENT, LIVE_NAMESPACE, type LiveNotice } from '@spillway/contract';
import type { Query } from '@tanstack/react-query';
import { io } from 'socket.io-client';
import { concerns } from './live-scope';
import { proof } from './proof';
import { queryClient } from './query';
import { createStore, useStore } from './store';

const BATCH_MS = 150;
const FIRST_CONNECTION_MS = 4000;
const RETRY_MS = 2000;

/** When the link to the server was lost, or null while it holds. */
const lostAt = createStore<number | null>(null);

export function useLostAt(): number | null {
  return useStore(lostAt);
}

const due = new Set<Query>();

/** An answer already on its way may predate the change, so wait for it and then ask again. */
function refreshSoon(query: Query): void {
  if (due.has(query)) return;
  due.add(query);
  const pause = new Promise((resolve) => setTimeout(resolve, BATCH_MS));
  void Promise.allSettled([pause, query.promise]).then(() => {
    due.delete(query);
    return queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true });
  });
}

export function refreshAll(): void {
  for (const query of queryClient.getQueryCache().getAll()) if (query.meta?.topics?.length !== 0) refreshSoon(query);
}

function onNotice(notice: LiveNotice): void {
  for (const query of queryClient.getQueryCache().getAll()) if (concerns(notice, query.meta ?? {})) refreshSoon(query);
}

/** Follows the server's notices until the returned function is called. */
export function followServer(): () => void {
  const socket = io(LIVE_NAMESPACE, {
    auth: { proof: proof.get() },
    transports: ['websocket'],
    reconnectionDelayMax: RETRY_MS,
    forceNew: true,
  });
  const markLost = (): void => lostAt.set(lostAt.get() ?? Date.now());
  let timer = setTimeout(markLost, FIRST_CONNECTION_MS);

  function onLost(): void {
    markLost();
    if (socket.active) return;
    // The server refused the connection, which socket.io takes as final. Fetching shows whether the session has ended.
    refreshAll();
    clearTimeout(timer);
    timer = setTimeout(() => socket.connect(), RETRY_MS);
  }

  socket.on(LIVE_EVENT, onNotice).on('disconnect', onLost).on('connect_error', onLost);
  socket.on('connect', () => {
    clearTimeout(timer);
    lostAt.set(null);
    refreshAll();
  });
  return () => {
    socket.off().close();
    clearTimeout(timer);
    lostAt.set(null);
  };
}
