import { useQuery } from "@tanstack/react-query";
import { Eye, EyeOff, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import { LOCAL } from "../../../src/common/identity.js";
import { OperatorError } from "../../../src/operator/client.js";
import { describeSigners } from "../../../src/operator/describe/signers.js";
import { carryOut } from "../api/actions.js";
import { api, type PendingApproval, sessionQuery } from "../api/client.js";
import { CallArguments } from "../text/call-arguments.js";
import { Diff } from "../text/coding.js";
import { LongText } from "../text/long-text.js";
import { Name, Text } from "../text/text.js";
import { useAction } from "../ui/action.js";
import { Badge } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { Notice } from "../ui/notice.js";
import { RelativeTime } from "../ui/time.js";
import { Card, type CardProps, ToolName } from "./card.js";

const CONFLICT = 409;

export function ApprovalCard(props: CardProps<"approval">) {
  const { data: approval, isOpen } = props.entry;
  const { id, expiresAt, caller, signedBy, mayReveal } = approval;
  const ownName = useQuery(sessionQuery).data?.name;
  const revealing = useAction(() => api.reveal(id));
  // A closed card may stay on the screen for long, so its secrets are hidden again.
  const shown = (isOpen && revealing.data) || approval;
  const [reason, setReason] = useState("");
  const decision = useAction((approve: boolean) =>
    carryOut(approve ? api.approve(id) : api.deny(id, reason.trim() || undefined)),
  );
  const { error, variables: approved, isPending, isSuccess } = decision;
  const hasSigned = (isSuccess && approved) || signedBy.some((name) => name === ownName);
  // One who has said yes may still say no, while others have yet to answer.
  const isDecided = isSuccess && (!approved || approval.count === null);
  // A reason that was typed and never sent stays, to be copied.
  const showsReason = isOpen || (reason !== "" && !isDecided);
  const wasRefused = error instanceof OperatorError && error.status === CONFLICT;

  return (
    <Card
      {...props}
      icon={ShieldQuestion}
      tone="warn"
      title={<ToolName {...approval} />}
      label="Waits for approval"
      error={error ?? revealing.error}
      refused={wasRefused ? (approved ? "approval" : "denial") : undefined}
      note={
        <>
          {hasSigned && !isDecided && "You have signed. "}
          Expires <RelativeTime time={expiresAt} /> · <Name>{id}</Name>
        </>
      }
      actions={
        <>
          <input
            aria-label={showsReason ? "Reason for a denial" : undefined}
            placeholder="Reason, if denied"
            className={showsReason ? undefined : "while-open"}
            readOnly={!isOpen}
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
          <Button unavailable={isPending || isDecided} onClick={() => decision.start(false)}>
            Deny
          </Button>
          <Button look="primary" unavailable={isPending || isDecided || hasSigned} onClick={() => decision.start(true)}>
            Approve
          </Button>
        </>
      }
    >
      {shown.hidden && (
        <Notice tone="warn" icon={EyeOff}>
          <div className="stack">
            <p>
              <strong>Part of this call is hidden,</strong> as it looks like a secret.{" "}
              {mayReveal ? "Read it before you decide. The ledger records who does." : "Only an operator can read it."}
            </p>
            {mayReveal && (
              <div className="row while-open">
                <Button icon={Eye} unavailable={revealing.isPending} onClick={() => revealing.start()}>
                  Reveal
                </Button>
              </div>
            )}
          </div>
        </Notice>
      )}
      {shown.message && <LongText text={shown.message} />}
      <CallArguments call={shown} none="It has no arguments." />
      {shown.edits?.map((edit, index) => (
        <Diff key={index} edit={edit} />
      ))}
      {caller !== LOCAL.id && (
        <p className="faint">
          Asked for by <Text>{caller}</Text>.
        </p>
      )}
      <Signers approval={approval} />
    </Card>
  );
}

function Signers({ approval }: { readonly approval: PendingApproval }) {
  const { count, signedBy } = approval;
  const signers = describeSigners(approval);
  if (signers === null || count === null) return null;
  return (
    <p className="signers">
      <span>
        Needs <Text>{signers}</Text>.
      </span>
      <span className="while-open">
        <Badge tone={signedBy.length ? "accent" : "neutral"}>{count - signedBy.length} more needed</Badge>
      </span>
    </p>
  );
}
