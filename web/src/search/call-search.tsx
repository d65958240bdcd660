import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useHistoryState } from "wouter/use-browser-location";
import { OUTCOMES } from "../../../src/operator/types.js";
import { api, type CallPage, type CallQuery } from "../api/client.js";
import { ChoiceFilter, TextFilter } from "../filters/filters.js";
import { Pager } from "../filters/pager.js";
import { addressWith, useParameters } from "../filters/parameters.js";
import "./search.css";

// What the search of all runs and that of one run share. The address's parameters are those of `GET /api/search`.

const FILTERS = ["text", "tool", "outcome", "rule", "caller", "workflow", "run", "since", "until"];
const OUTCOME_LABELS = { success: "Succeeded", failure: "Failed", running: "Held for approval", refused: "Refused" };
const TIME_HINT = "An age such as 7d, or a time such as 2025-03-01 09:30";

/** Spread among other changes to the address, it ends the search. */
export const NO_SEARCH = Object.fromEntries([...FILTERS, "before", "limit"].map((name) => [name, undefined]));

/** The search in the address, as it is written there. The API says what is wrong with it. */
export function useCallQuery(): CallQuery {
  const parameter = useParameters();
  return Object.fromEntries(
    Object.keys(NO_SEARCH).flatMap((name) => (parameter(name) ? [[name, parameter(name)]] : [])),
  );
}

/** No event has it read again, so that hits stay where they are while someone goes through them. */
export function useCalls(query: CallQuery, { enabled = true } = {}): UseQueryResult<CallPage> {
  return useQuery({
    queryKey: ["search", query],
    queryFn: () => api.search(query),
    placeholderData: keepPreviousData,
    staleTime: 0,
    refetchOnWindowFocus: false,
    enabled,
  });
}

/** Enter in any field searches again, also when nothing was changed. */
export function SearchBar({ calls, children }: { readonly calls: UseQueryResult; readonly children: ReactNode }) {
  return (
    <search
      className="row filters"
      onKeyDown={({ key, target }) => {
        if (key === "Enter" && target instanceof HTMLInputElement && calls.isEnabled) void calls.refetch();
      }}
    >
      {children}
    </search>
  );
}

export function CallFilters() {
  return (
    <>
      <TextFilter name="tool" label="Tool" />
      <ChoiceFilter name="outcome" label="Outcome">
        <option value="">Any outcome</option>
        {OUTCOMES.map((outcome) => (
          <option key={outcome} value={outcome}>
            {OUTCOME_LABELS[outcome]}
          </option>
        ))}
      </ChoiceFilter>
      <TextFilter name="rule" label="Rule" />
      <TextFilter name="caller" label="Caller" />
      <TextFilter name="since" label="Since" placeholder="age or date" title={TIME_HINT} waits />
      <TextFilter name="until" label="Until" placeholder="age or date" title={TIME_HINT} waits />
    </>
  );
}

/** The API pages only towards the past, so each entry of the browser's history keeps the pages that led to it. */
export function CallPager({ calls }: { readonly calls: UseQueryResult<CallPage> }) {
  const before = useParameters()("before") ?? "";
  const trail = useHistoryState<{ trail?: string[] } | null>()?.trail ?? [];
  const previous = trail.at(-1);
  const next = calls.isPlaceholderData ? undefined : calls.data?.next;
  const page = (cursor: string | number, trail: string[]) => ({
    href: addressWith({ before: cursor }),
    state: { trail },
  });
  return (
    <Pager
      isFirst={!before}
      newer={previous === undefined ? undefined : page(previous, trail.slice(0, -1))}
      older={next === undefined ? undefined : page(next, [...trail, before])}
    />
  );
}
