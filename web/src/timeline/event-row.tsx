import { memo } from "react";
import { summaryOf } from "../../../src/operator/describe/events.js";
import type { Summary } from "../../../src/operator/describe/summary.js";
import type { LogEvent, WriteFate } from "../api/client.js";
import { Line, Name } from "../text/text.js";
import { Badge } from "../ui/badge.js";
import { ClockTime } from "../ui/time.js";
import { ICONS } from "./icons.js";

export function Headline({ icon, tone = "neutral", verb, name, code, observed, fate, isCut }: Summary) {
  const Icon = ICONS[icon];
  return (
    <span className="headline" data-tone={tone}>
      <Icon />
      <span className="one-line">
        {verb} {name && <Name>{name}</Name>}
      </span>
      {code && <Badge tone={tone}>{code}</Badge>}
      {observed && <Badge tone="warn">observed</Badge>}
      {fate && <Badge tone={fate.tone}>{fate.label}</Badge>}
      {isCut && <Badge tone="neutral">cut by Pawl</Badge>}
    </span>
  );
}

/** The minion whose transcript an event is part of. */
export function minionOf(event: LogEvent | undefined): string | undefined {
  return event && "minion" in event ? event.minion : undefined;
}

interface RowProps {
  readonly event: LogEvent;
  readonly fates: readonly WriteFate[] | undefined;
}

export const EventRow = memo(function EventRow({ event, fates }: RowProps) {
  const summary = summaryOf(event, fates);
  const minion = minionOf(event);
  const who = minion ?? (event.type === "call" ? event.caller?.name : undefined);
  const isInTranscript = minion && event.type !== "minion_started" && event.type !== "minion_ended";
  return (
    <>
      <span className="event-text" data-in-transcript={isInTranscript || undefined}>
        <Headline {...summary} />
        <span className="detail one-line faint">
          <Line>{[summary.observed, summary.detail, summary.rule].filter(Boolean).join(" · ")}</Line>
        </span>
      </span>
      {who && (
        <span className="minion one-line">
          <Line>{who}</Line>
        </span>
      )}
      <ClockTime time={event.time} />
    </>
  );
});
