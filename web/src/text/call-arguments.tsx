import { FileText, SquareTerminal } from "lucide-react";
import { type CallFacts, subjectOf } from "../../../src/operator/describe/coding.js";
import { LongText } from "./long-text.js";
import { Value } from "./value.js";
import "./call-arguments.css";

/** Every argument of a call. A coding agent's command or path comes first, as a person would write it. */
export function CallArguments({ call, none }: { readonly call: CallFacts; readonly none?: string }) {
  const subject = subjectOf(call);
  if (!subject) return <Value value={call.arguments} name="Arguments" none={none} />;
  const { kind, text, rest } = subject;
  return (
    <div className="call-arguments">
      <figure className="value mono" aria-label={kind === "command" ? "Command" : "Path"}>
        {kind === "command" ? <SquareTerminal /> : <FileText />}
        <LongText text={text} name={kind} />
      </figure>
      {Object.keys(rest).length > 0 && <Value value={rest} name="other arguments" />}
    </div>
  );
}
