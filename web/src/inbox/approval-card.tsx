import { useMutation } from "@tanstack/react-query";
import { Eye, EyeOff, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import { LOCAL } from "../../../src/common/identity.js";
import { describeSigners } from "../../../src/operator/describe/signers.js";
import { carryOut } from "../api/actions.js";
import { api, type PendingApproval, useIsApprover } from "../api/client.js";
import { LongText } from "../text/long-text.js";
import { Name, Text } from "../text/text.js";
import { Value } from "../text/value.js";
import { Button } from "../ui/button.js";
import { ErrorNotice, Notice } from "../ui/notice.js";
import { RelativeTime } from "../ui/time.js";
import { Card, ToolName } from "./card.js";

interface Props {
  readonly approval: PendingApproval;
  readonly showsRun?: boolean;
}

export function ApprovalCard({ approval, showsRun = false }: Props) {
  const { id, expiresAt, caller } = approval;
  const isApprover = useIsApprover();
  const signers = describeSigners(approval);
  // With no time in the cache, the secrets go when the card does.
  const revealing = useMutation({ mutationFn: () => api.reveal(id), gcTime: 0 });
  const { message, arguments: args, hidden } = revealing.data ?? approval;
  const [reason, setReason] = useState("");
  const decision = useMutation({
    mutationFn: (approve: boolean) => carryOut(approve ? api.approve(id) : api.deny(id, reason.trim() || undefined)),
  });
  const deciding = (approve: boolean) => ({
    // One who has said yes may still say no, while others have yet to answer.
    disabled: decision.isPending || (decision.isSuccess && (approve || !decision.variables || !signers)),
    // The second half of a double click would land on the card that has moved up into this one's place.
    onClick: ({ detail }: { detail: number }) => detail < 2 && decision.mutate(approve),
  });

  return (
    <Card
      icon={ShieldQuestion}
      tone="warn"
      title={<ToolName {...approval} />}
      label="Waits for approval"
      of={showsRun && approval}
      note={
        <>
          Expires <RelativeTime time={expiresAt} /> · <Name>{id}</Name>
        </>
      }
      actions={
        <>
          <input
            aria-label="Reason for a denial"
            placeholder="Reason, if denied"
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
          <Button {...deciding(false)}>Deny</Button>
          <Button look="primary" {...deciding(true)}>
            Approve
          </Button>
        </>
      }
    >
      {hidden && (
        <Notice tone="warn" icon={EyeOff}>
          <div className="stack">
            <p>
              <strong>Part of this call is hidden,</strong> as it looks like a secret.{" "}
              {isApprover ? "Only an operator can read it." : "Read it before you decide. The ledger records who does."}
            </p>
            {!isApprover && (
              <div className="row">
                <Button icon={Eye} disabled={revealing.isPending} onClick={() => revealing.mutate()}>
                  Reveal
                </Button>
              </div>
            )}
          </div>
        </Notice>
      )}
      {message && <LongText text={message} />}
      <Value value={args} none="It has no arguments." />
      {caller !== LOCAL.id && (
        <p className="faint">
          Asked for by <Text>{caller}</Text>.
        </p>
      )}
      {signers && (
        <p>
          Needs <Text>{signers}</Text>.
        </p>
      )}
      {revealing.error && <ErrorNotice error={revealing.error} />}
      {decision.error && <ErrorNotice error={decision.error} />}
    </Card>
  );
}

/** A new approval goes last, so that it never slides under a pointer that is about to approve another. */
export function useInOrderOfArrival(approvals: readonly PendingApproval[]): PendingApproval[] {
  const [places] = useState(() => new Map<string, number>());
  const mostUrgentFirst = approvals.toSorted((a, b) => a.expiresAt.localeCompare(b.expiresAt));
  for (const { id } of mostUrgentFirst) if (!places.has(id)) places.set(id, places.size);
  return approvals.toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
}
