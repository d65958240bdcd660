import { keepPreviousData, queryOptions, skipToken } from "@tanstack/react-query";
import { api, type RunAtStep } from "./client.js";
import { KEYS } from "./queries.js";

const READ_NOW_EVERY_MS = 1500;

/** The clock, an edit of the file and a server's list all change the offer, and none of them makes an event. */
export const nowQuery = (id: string) =>
  queryOptions({ queryKey: KEYS.present(id), queryFn: () => api.now(id), refetchInterval: READ_NOW_EVERY_MS });

export const checkpointQuery = (id: string, step: number | undefined) =>
  queryOptions<RunAtStep>({
    queryKey: ["past", id, step],
    queryFn: step === undefined ? skipToken : () => api.checkpoint(id, step),
    placeholderData: keepPreviousData,
  });

/** Steps of one version share a chart. Without a moment, it is that of the version which the run last recorded. */
export const diagramQuery = (id: string, moment: { digest: string; step: number | "now" } | undefined) =>
  queryOptions({
    queryKey: ["diagram", id, moment?.digest],
    queryFn: () => api.diagram(id, moment?.step),
    placeholderData: keepPreviousData,
  });

export const fatesQuery = (id: string) => queryOptions({ queryKey: KEYS.fates(id), queryFn: () => api.fates(id) });

export const rollbackPlanQuery = (id: string, to: number) =>
  queryOptions({ queryKey: [...KEYS.run(id), "rollback", to], queryFn: () => api.rollbackPlan(id, to), staleTime: 0 });
