import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api } from "../api/client.js";

const LEAST_PAUSE_MS = 2000;
/** So a page that is left open takes no more than a tenth of the daemon's time for each of its parts. */
const PAUSE_PER_READING = 10;
const MOST_PAUSE_MS = 15_000;

/**
 * Read at intervals, and not after each event: a busy ledger would keep the daemon counting, and neither a quota that
 * comes back nor a tool that is withheld makes an event.
 */
function polled<Data>(key: readonly unknown[], read: () => Promise<Data>) {
  return queryOptions({
    queryKey: ["overviews", ...key],
    async queryFn() {
      const start = performance.now();
      const value = await read();
      return { value, tookMs: performance.now() - start };
    },
    select: ({ value }) => value,
    refetchInterval: ({ state }) =>
      Math.min(Math.max(LEAST_PAUSE_MS, (state.data?.tookMs ?? 0) * PAUSE_PER_READING), MOST_PAUSE_MS),
    refetchOnWindowFocus: "always",
    staleTime: 0,
    placeholderData: keepPreviousData,
  });
}

export const workflowsQuery = polled([], api.overviews);

export const overviewQuery = (name: string, limit: number) =>
  polled([name, "runs", limit], () => api.overview(name, { limit }));

export const refusalsQuery = (name: string, since: string | undefined) =>
  polled([name, "refusals", since], () => api.refusals(name, { since }));

export const quotasQuery = (name: string, limit: number) =>
  polled([name, "quotas", limit], () => api.quotasOf(name, { limit }));
