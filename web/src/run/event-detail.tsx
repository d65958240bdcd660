import { useQuery } from "@tanstack/react-query";
import type { Json } from "../../../src/common/json.js";
import { summaryOf } from "../../../src/operator/describe/events.js";
import type { LogEvent } from "../api/client.js";
import { eventPageQuery, pageOf } from "../api/queries.js";
import { LongText } from "../text/long-text.js";
import { Line } from "../text/text.js";
import { Value } from "../text/value.js";
import { Headline } from "../timeline/event-row.js";
import { Pending } from "../ui/placeholder.js";
import { ClockTime } from "../ui/time.js";

/** The fields that get a heading of their own. */
const HEADINGS: Readonly<Record<string, string>> = {
  goal: "Goal",
  message: "Message",
  cause: "Cause",
  observed: "Observed, and not enforced",
  reason: "Reason",
  instructions: "Instructions",
  text: "The model said",
  calls: "Calls",
  arguments: "Arguments",
  result: "Result",
  vars: "Values set",
};

/** Everything that the ledger has on one event: what matters first, and the rest folded away. */
export function EventDetail({ run, step }: { readonly run: string; readonly step: number }) {
  const page = useQuery(eventPageQuery(run, pageOf(step)));
  const event = page.data?.find((candidate) => candidate.step === step);
  if (!event) return <Pending query={page} what="this event" />;

  const fields: [string, Json][] = Object.entries(event);
  const hasHeading = ([name, value]: [string, Json]) => Object.hasOwn(HEADINGS, name) && value !== "";
  const rest = fields.filter((field) => !hasHeading(field));
  return (
    <section className="stack event-detail" aria-label="Event">
      <Summary event={event} />
      {fields.filter(hasHeading).map(([name, value]) => (
        <div key={name}>
          <h3>{HEADINGS[name]}</h3>
          {typeof value === "string" ? <LongText text={value} /> : <Value value={value} />}
        </div>
      ))}
      <details>
        <summary>All other fields</summary>
        <Value value={Object.fromEntries(rest)} />
      </details>
    </section>
  );
}

function Summary({ event }: { readonly event: LogEvent }) {
  return (
    <div>
      <Headline {...summaryOf(event)} />
      <p className="faint byline">
        <ClockTime time={event.time} /> by <Line>{event.actor}</Line>
        {"durationMs" in event && event.durationMs !== undefined && `, took ${Math.round(event.durationMs)} ms`}
      </p>
    </div>
  );
}
