import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Freeze, type Handoff, type Inbox, type PendingApproval, type WriteInDoubt } from "../api/client.js";
import { KEYS } from "../api/queries.js";

type Waiting =
  | { readonly kind: "approval"; readonly data: PendingApproval }
  | { readonly kind: "doubt"; readonly data: WriteInDoubt }
  | { readonly kind: "handoff"; readonly data: Handoff }
  | { readonly kind: "freeze"; readonly data: Freeze };

/** An item that a page has shown. Once it has closed, `data` is what was last read of it. */
export type Entry<Kind extends Waiting["kind"] = Waiting["kind"]> = Waiting & {
  readonly kind: Kind;
  readonly isOpen: boolean;
  /** The same for items of one kind that came in a row. */
  readonly group: number;
};

/**
 * All that has waited since the page was opened, in the order in which it came. Nothing leaves until it is cleared, and
 * nothing is put between, so no card ever slides under a pointer that is about to decide another.
 */
export function useEntries(inbox: Partial<Inbox> | undefined) {
  const [known, setKnown] = useState(() => ({ inbox, entries: merge([], inbox) }));
  const entries = known.inbox === inbox ? known.entries : merge(known.entries, inbox);
  if (known.inbox !== inbox) setKnown({ inbox, entries });
  /** Without an `item`, every closed one. */
  const clear = (item?: string) => {
    const stays = ({ isOpen, data }: Entry) => isOpen || (item !== undefined && data.item !== item);
    setKnown({ inbox, entries: entries.filter(stays) });
  };
  return { entries, clear };
}

function merge(known: readonly Entry[], inbox: Partial<Inbox> = {}): Entry[] {
  const { approvals = [], doubts = [], handoffs = [], frozen = [] } = inbox;
  const mostUrgentFirst = approvals.toSorted((a, b) => a.expiresAt.localeCompare(b.expiresAt));
  const waiting: Waiting[] = [
    ...mostUrgentFirst.map((data) => ({ kind: "approval" as const, data })),
    ...doubts.map((data) => ({ kind: "doubt" as const, data })),
    ...handoffs.map((data) => ({ kind: "handoff" as const, data })),
    ...frozen.map((data) => ({ kind: "freeze" as const, data })),
  ];
  // A key that is set again keeps its place in a Map.
  const entries = new Map<string, Entry>(known.map((entry) => [entry.data.item, { ...entry, isOpen: false }]));
  let last = known.at(-1);
  for (const one of waiting) {
    const seen = entries.get(one.data.item);
    const group = seen?.group ?? (last?.kind === one.kind ? last.group : (last?.group ?? 0) + 1);
    const entry = { ...one, isOpen: true, group };
    entries.set(one.data.item, entry);
    if (!seen) last = entry;
  }
  return [...entries.values()];
}

/** What became of an item that no longer waits. It is asked again with the inbox, until there is an answer. */
export function useClosure(item: string, isOpen: boolean) {
  return useQuery({
    queryKey: [...KEYS.inbox, "closure", item],
    queryFn: () => api.closure(item),
    enabled: ({ state }) => !isOpen && !state.data,
  });
}
