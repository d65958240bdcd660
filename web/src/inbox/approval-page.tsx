import { useQuery } from "@tanstack/react-query";
import { CheckCheck } from "lucide-react";
import { Link } from "wouter";
import { inboxQuery } from "../api/queries.js";
import { useTitle } from "../shell/title.js";
import { Empty, Outdated, Pending } from "../ui/placeholder.js";
import { ApprovalCard } from "./approval-card.js";

/** Where a notification's link leads. It shows that approval alone, so that no other is decided in its place. */
export function ApprovalPage({ id }: { readonly id: string }) {
  useTitle("Approval");
  const inbox = useQuery(inboxQuery);
  const approval = inbox.data?.approvals.find((pending) => pending.id === id);
  return (
    <div className="page inbox">
      <h1>Approval</h1>
      <Outdated query={inbox} />
      {approval ? (
        <ApprovalCard approval={approval} showsRun />
      ) : (
        <div className="card">
          {inbox.data ? (
            <Empty icon={CheckCheck} title="This approval does not wait for you">
              It was decided, has expired, or is for other people. See the <Link href="/inbox">inbox</Link>.
            </Empty>
          ) : (
            <Pending query={inbox} what="the approval" />
          )}
        </div>
      )}
    </div>
  );
}
