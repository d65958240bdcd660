import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { printable } from "../../../src/common/printable.js";
import { inboxQuery } from "../api/queries.js";

export function useWaitingCount(): number {
  const { data } = useQuery(inboxQuery);
  return data ? data.approvals.length + data.doubts.length + data.handoffs.length + data.frozen.length : 0;
}

/** Names the tab. The count lets a tab in the background show that something waits. */
export function useTitle(title: string): void {
  const waiting = useWaitingCount();
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${printable(title)} · Pawl`;
  }, [title, waiting]);
}
