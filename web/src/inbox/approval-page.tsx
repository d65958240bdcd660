import { useQuery } from "@tanstack/react-query";
import { CheckCheck } from "lucide-react";
import { Link } from "wouter";
import { describeClosure } from "../../../src/operator/describe/closure.js";
import { nameItem } from "../../../src/operator/inbox/items.js";
import { inboxQuery } from "../api/queries.js";
import { useTitle } from "../shell/title.js";
import { Text } from "../text/text.js";
import { Empty, Outdated, Pending } from "../ui/placeholder.js";
import { useClosure, useEntries } from "./entries.js";
import { EntryCard } from "./entry-card.js";

/** Where a notification's link leads. It shows that approval alone, so that no other is decided in its place. */
export function ApprovalPage({ id }: { readonly id: string }) {
  useTitle("Approval");
  const inbox = useQuery(inboxQuery);
  const item = nameItem({ kind: "approval", id });
  const entry = useEntries(inbox.data).entries.find(({ data }) => data.item === item);
  return (
    <div className="page inbox">
      <h1>Approval</h1>
      <Outdated query={inbox} />
      {entry ? (
        <EntryCard entry={entry} />
      ) : (
        <div className="card">
          {inbox.data ? <NotWaiting item={item} /> : <Pending query={inbox} what="the approval" />}
        </div>
      )}
    </div>
  );
}

function NotWaiting({ item }: { readonly item: string }) {
  const closure = useClosure(item, false).data;
  return (
    <Empty icon={CheckCheck} title="This approval does not wait for you">
      {closure ? <Text>{describeClosure(closure)}</Text> : "It was decided, has expired, or is for other people."} See
      the <Link href="/inbox">inbox</Link>.
    </Empty>
  );
}
