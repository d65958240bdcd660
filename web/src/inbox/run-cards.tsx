import { Hand, Snowflake } from "lucide-react";
import type { Handoff } from "../api/client.js";
import { OperatorToolButtons } from "../run/operator-tools.js";
import { ResumeButton } from "../run/resume-button.js";
import { CallArguments } from "../text/call-arguments.js";
import { LongText } from "../text/long-text.js";
import { Name, Text } from "../text/text.js";
import { RelativeTime } from "../ui/time.js";
import { Card, type CardProps, ToolName } from "./card.js";

/** What took a run to a handoff, where no call did. */
const CAUSES: Partial<Record<NonNullable<Handoff["cause"]>, string>> = {
  after: "Its time ran out in",
  on_error: "It failed in",
  resume: "An operator moved it here from",
  rollback: "An operator rolled it back from",
};

export function HandoffCard(props: CardProps<"handoff">) {
  const { item, run, state, since, goal, tools, instructions } = props.entry.data;
  return (
    <Card
      {...props}
      icon={Hand}
      tone="warn"
      title={<Name>{state}</Name>}
      label="Waits for a person"
      note={
        <>
          Handed over <RelativeTime time={since} />
        </>
      }
      actions={
        <>
          <ResumeButton run={run} item={item} isFrozen={false} />
          <OperatorToolButtons run={run} item={item} tools={tools} />
        </>
      }
    >
      {instructions.length > 0 && <LongText text={instructions.join("\n").trim()} name="instructions" />}
      <WhatLedHere {...props.entry.data} />
      {goal && !props.isInRun && (
        <div>
          <p className="faint">The run's goal</p>
          <LongText text={goal} name="goal" />
        </div>
      )}
    </Card>
  );
}

function WhatLedHere({ from, cause, call }: Handoff) {
  if (from === null || cause === null) return <p className="faint">The run began here, and waits for a person.</p>;
  if (!call) {
    return (
      <p className="faint">
        {CAUSES[cause] ?? "It came here from"} <Name>{from}</Name>.
      </p>
    );
  }
  return (
    <>
      <p>
        <span className="faint">It came here after {call.outcome === "success" ? "a" : "a failed"} call of</span>{" "}
        <ToolName {...call} />
        {call.message && <Text>{`: ${call.message}`}</Text>}
      </p>
      <CallArguments call={call} none="The call had no arguments." />
    </>
  );
}

export function FrozenCard(props: CardProps<"freeze">) {
  const { item, run, reason } = props.entry.data;
  return (
    <Card
      {...props}
      icon={Snowflake}
      tone="cold"
      title="Frozen"
      label="Waits to be resumed"
      note="It offers no tools until it is resumed."
      actions={!props.isInRun && <ResumeButton run={run} item={item} isFrozen />}
    >
      <LongText text={reason} name="reason" />
    </Card>
  );
}
