import { keepPreviousData, queryOptions, skipToken } from "@tanstack/react-query";
import { api, type LogEvent, type RunQuery } from "./client.js";

export const EVENTS_PER_PAGE = 50;

/** What `live.ts` reads again after an event. A key stands for all the keys that begin with it. */
export const KEYS = {
  runs: ["runs"],
  inbox: ["inbox"],
  run: (id: string) => ["run", id],
  present: (id: string) => ["present", id],
  tail: (id: string) => ["tail", id],
  fates: (id: string) => ["fates", id],
};

export const runsQuery = (query: RunQuery) =>
  queryOptions({ queryKey: [...KEYS.runs, query], queryFn: () => api.runs(query), placeholderData: keepPreviousData });

export const inboxQuery = queryOptions({ queryKey: KEYS.inbox, queryFn: api.inbox });

export const goalWorkflowsQuery = queryOptions({ queryKey: ["goal-workflows"], queryFn: api.goalWorkflows });

export const runQuery = (id: string) => queryOptions({ queryKey: KEYS.run(id), queryFn: () => api.run(id) });

export const statesQuery = (id: string) =>
  queryOptions({ queryKey: ["states", id], queryFn: () => api.states(id), staleTime: 0 });

/** The newest events of a run, which `live.ts` puts here straight from the stream. */
export const tailQuery = (id: string) =>
  queryOptions<LogEvent[]>({ queryKey: KEYS.tail(id), queryFn: skipToken, initialData: [], structuralSharing: false });

export const pageOf = (step: number) => Math.floor((step - 1) / EVENTS_PER_PAGE);

/** History only grows, so reading a page again asks only for the events that it lacks. */
export const eventPageQuery = (id: string, page: number) =>
  queryOptions({
    queryKey: [...KEYS.run(id), "events", page],
    structuralSharing: false,
    async queryFn({ client, queryKey }): Promise<LogEvent[]> {
      const known = client.getQueryData<LogEvent[]>(queryKey) ?? [];
      const limit = EVENTS_PER_PAGE - known.length;
      if (limit === 0) return known;
      const { events } = await api.events(id, { after: page * EVENTS_PER_PAGE + known.length, limit });
      return [...known, ...events];
    },
  });
