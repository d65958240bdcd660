import { useQuery } from "@tanstack/react-query";
import { Scissors } from "lucide-react";
import { LOCAL } from "../../../src/common/identity.js";
import type { Json } from "../../../src/common/json.js";
import { outputOf, subjectOf } from "../../../src/operator/describe/coding.js";
import { summaryOf, whoDid } from "../../../src/operator/describe/events.js";
import { cutsOf, describeCut, excerptOf } from "../../../src/operator/describe/excerpts.js";
import { describeFate, describeWrites, withWrites } from "../../../src/operator/describe/rollbacks.js";
import { wouldHave } from "../../../src/operator/describe/summary.js";
import type { LogEvent, WriteFate } from "../api/client.js";
import { fatesQuery } from "../api/history.js";
import { eventPageQuery, pageOf } from "../api/queries.js";
import { CallArguments } from "../text/call-arguments.js";
import { Diff, Output } from "../text/coding.js";
import { LongText } from "../text/long-text.js";
import { Line, Name, Text } from "../text/text.js";
import { Value } from "../text/value.js";
import { Headline } from "../timeline/event-row.js";
import { Notice } from "../ui/notice.js";
import { Pending } from "../ui/placeholder.js";
import { ClockTime } from "../ui/time.js";
import "./event-detail.css";

/** The fields that get a heading of their own. */
const HEADINGS: Readonly<Record<string, string>> = {
  goal: "Goal",
  message: "Message",
  cause: "Cause",
  rule: "Rule",
  marks: "Marks",
  observed: "Observed, and not enforced",
  reason: "Reason",
  instructions: "Instructions",
  text: "The model said",
  calls: "Calls",
  arguments: "Arguments",
  edits: "Changes",
  result: "Result",
  vars: "Values set",
};

/** Everything that the ledger has on one event: what matters first, and the rest folded away. */
export function EventDetail({ run, step }: { readonly run: string; readonly step: number }) {
  const page = useQuery(eventPageQuery(run, pageOf(step)));
  const { data: fates = [] } = useQuery(fatesQuery(run));
  const event = page.data?.find((candidate) => candidate.step === step);
  if (!event) return <Pending query={page} what="this event" />;

  const fields: [string, Json][] = Object.entries(event);
  const hasHeading = ([name, value]: [string, Json]) =>
    Object.hasOwn(HEADINGS, name) && value !== "" && !isEmptyList(value);
  const order = Object.keys(HEADINGS);
  const headed = fields.filter(hasHeading).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return (
    <section className="stack event-detail" aria-label="Event">
      <Summary event={event} fates={fates} />
      {Object.entries(cutsOf(event)).map(([path, bytes]) => (
        <Notice key={path} tone="warn" icon={Scissors}>
          <Name>{path}</Name> was {describeCut(bytes)} to an excerpt. The ledger has only its start and a hash.
        </Notice>
      ))}
      {headed.map(([name, value]) => (
        <div key={name}>
          <h3>{HEADINGS[name]}</h3>
          <Field event={event} name={name} value={value} />
        </div>
      ))}
      <details>
        <summary>All other fields</summary>
        <Value value={Object.fromEntries(fields.filter((field) => !hasHeading(field)))} name="other fields" />
      </details>
    </section>
  );
}

/** Whether the event has a caller whom neither its actor nor a name tells of. */
function isUnnamedCaller({ actor, caller }: LogEvent): boolean {
  return caller !== undefined && caller.name === undefined && caller.id !== LOCAL.id && !actor.includes(caller.id);
}

function isEmptyList(value: Json): boolean {
  return Array.isArray(value) && value.length === 0;
}

function Summary({ event, fates }: { readonly event: LogEvent; readonly fates: readonly WriteFate[] }) {
  const whole = withWrites(event, fates);
  const ofRollbacks =
    whole.type === "rolled_back"
      ? describeWrites(whole).map((what) => `It ${what}.`)
      : fates
          .filter(({ step }) => step === event.step)
          .map((fate) => `A rollback reached this write: ${describeFate(fate)}.`);
  return (
    <div>
      <Headline {...summaryOf(event, fates)} />
      <p className="faint byline">
        <ClockTime time={event.time} /> by <Line>{whoDid(event)}</Line>
        {isUnnamedCaller(event) && (
          <>
            {" "}
            for <Line>{event.caller?.id ?? ""}</Line>
          </>
        )}
        {"durationMs" in event && event.durationMs !== undefined && `, took ${Math.round(event.durationMs)} ms`}
      </p>
      {ofRollbacks.map((sentence) => (
        <p key={sentence} className="byline">
          <Text>{sentence}</Text>
        </p>
      ))}
    </div>
  );
}

function Field({ event, name, value }: { readonly event: LogEvent; readonly name: string; readonly value: Json }) {
  const heading = HEADINGS[name];
  const excerpt = (name === "arguments" || name === "result") && excerptOf(event, name);
  if (excerpt) {
    return (
      <>
        <div className="value whole mono">
          <LongText text={`${excerpt.start}…`} name="excerpt" value={excerpt.start} />
        </div>
        <p className="faint byline">SHA-256 of the whole: {excerpt.sha256}</p>
      </>
    );
  }
  if (name === "arguments" && "arguments" in event) return <CallArguments call={event} />;
  if (event.type === "call") {
    const output = name === "result" && subjectOf(event)?.kind === "command" && outputOf(value);
    if (output) return <Output {...output} />;
    if (name === "edits") return event.edits?.map((edit, index) => <Diff key={index} edit={edit} />);
    if (name === "observed") {
      const sentences = event.observed?.map(
        (one) => `${wouldHave(one)}: ${one.message}${one.cause ? ` (${one.cause})` : ""}`,
      );
      return <LongText text={sentences?.join("\n") ?? ""} name={heading} />;
    }
  }
  if (name === "rule" || name === "marks") return <Name>{[value].flat().join(", ")}</Name>;
  return typeof value === "string" ? <LongText text={value} name={heading} /> : <Value value={value} name={heading} />;
}
