import { useNavigate, useParams, useSearch } from '@tanstack/react-router';

export type UrlState = Partial<Record<string, string>>;

export function useEnv(): string {
  return useParams({ from: '/envs/$env', select: ({ env }) => env });
}

export function addressOf(env: string, path: string): string {
  return `/envs/${encodeURIComponent(env)}${path && `/${path}`}`;
}

/** The query string, where a view keeps its filters so that its address can be shared. Empty values are dropped. */
export function useUrlState(): [UrlState, (changes: UrlState) => void] {
  const state = useSearch({ strict: false });
  const navigate = useNavigate();
  function update(changes: UrlState): void {
    // Any other change starts again from the first page.
    const search = (old: UrlState): UrlState => ({
      ...old,
      page: undefined,
      cursor: undefined,
      entry: undefined,
      ...changes,
    });
    void navigate({ to: '.', search, replace: true, resetScroll: false });
  }
  return [state, update];
}
