import { useQuery } from "@tanstack/react-query";
import { CheckCheck } from "lucide-react";
import { useIsApprover } from "../api/client.js";
import { inboxQuery } from "../api/queries.js";
import { useTitle, useWaitingCount } from "../shell/title.js";
import { Button } from "../ui/button.js";
import { Empty, Outdated, Pending } from "../ui/placeholder.js";
import { type Entry, useEntries } from "./entries.js";
import { EntryCard } from "./entry-card.js";

const HEADINGS = { approval: "Approvals", doubt: "Calls in doubt", handoff: "Handoffs", freeze: "Frozen runs" };

export function InboxPage() {
  useTitle("Inbox");
  const inbox = useQuery(inboxQuery);
  const waiting = useWaitingCount();
  const isApprover = useIsApprover();
  const { entries, clear } = useEntries(inbox.data);
  return (
    <div className="page inbox">
      <header className="page-header">
        <h1>Inbox</h1>
        {entries.some(({ isOpen }) => !isOpen) && <Button onClick={() => clear()}>Clear closed cards</Button>}
      </header>
      <Outdated query={inbox} />
      {groupsOf(entries).map(({ key, kind, members }) => (
        <section key={key} className="stack" aria-label={HEADINGS[kind]}>
          <h2>
            {HEADINGS[kind]} <span className="faint">{members.filter(({ isOpen }) => isOpen).length || ""}</span>
          </h2>
          {members.map((entry) => (
            <EntryCard key={entry.data.item} entry={entry} onClear={clear} />
          ))}
        </section>
      ))}
      {waiting === 0 && (
        <div className="card">
          {inbox.data ? (
            <Empty icon={CheckCheck} title="Nothing waits for you">
              {isApprover
                ? "The approvals that are addressed to you appear here as they are asked for."
                : "Approvals, handoffs, calls in doubt and frozen runs appear here as they happen."}
            </Empty>
          ) : (
            <Pending query={inbox} what="the inbox" />
          )}
        </div>
      )}
    </div>
  );
}

/** A new card always goes last, so a kind can have several groups. */
function groupsOf(entries: readonly Entry[]) {
  const groups = new Map<number, { key: number; kind: Entry["kind"]; members: Entry[] }>();
  for (const entry of entries) {
    const group = groups.get(entry.group) ?? { key: entry.group, kind: entry.kind, members: [] };
    group.members.push(entry);
    groups.set(entry.group, group);
  }
  return [...groups.values()];
}
