import { CircleAlert, Hourglass, Snowflake } from "lucide-react";
import type { RunDetail } from "../api/client.js";
import { ApprovalCard, useInOrderOfArrival } from "../inbox/approval-card.js";
import { DoubtCard } from "../inbox/doubt-card.js";
import { Text } from "../text/text.js";
import { Notice } from "../ui/notice.js";
import { ModelWaitNotice } from "./model-waits.js";

/** What holds the run up, with the means to settle it. */
export function RunNotices({ run }: { readonly run: RunDetail }) {
  const { status, frozen, error, doubts, workDue } = run;
  const approvals = useInOrderOfArrival(run.approvals);
  return (
    <>
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {doubts.map((doubt) => (
        <DoubtCard key={doubt.id} doubt={doubt} />
      ))}
      {status === "frozen" && (
        <Notice tone="cold" icon={Snowflake}>
          <strong>Frozen.</strong> <Text>{frozen ?? ""}</Text>
        </Notice>
      )}
      {status === "failed" && error && (
        <Notice tone="bad" icon={CircleAlert}>
          <strong>Failed.</strong> <Text>{error.message}</Text>
        </Notice>
      )}
      <ModelWaitNotice waits={run.modelWaits} />
      {workDue && (
        <Notice tone="neutral" icon={Hourglass}>
          Steps are due. They are taken by the next process that has this workflow's tools.
        </Notice>
      )}
    </>
  );
}
