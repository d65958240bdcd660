import { useMemo } from "react";
import { useSearch } from "wouter/use-browser-location";

type Changes = Readonly<Record<string, string | number | undefined>>;

/** Spread among other changes, it leads back to the first page. */
export const FIRST_PAGE: Changes = { before: undefined, after: undefined };

/** Reads the address's parameters, of which a blank one counts as absent. */
export function useParameters(): (name: string) => string | undefined {
  // Wouter's `useSearchParams` decodes twice, which turns a search for "%41" into one for "A".
  const search = useSearch();
  return useMemo(() => {
    const parameters = new URLSearchParams(search);
    return (name) => parameters.get(name)?.trim() || undefined;
  }, [search]);
}

/** The present address with some parameters changed. Those that are undefined or empty are taken out. */
export function addressWith(changes: Changes): string {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined || value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  return url.pathname + url.search;
}
