import { useQuery } from "@tanstack/react-query";
import { Check, EyeOff, FileClock } from "lucide-react";
import { useState } from "react";
import { formatCount } from "../../../src/common/counted.js";
import { hasEnded } from "../../../src/operator/types.js";
import type { RunAtStep, RunDetail } from "../api/client.js";
import { checkpointQuery, nowQuery } from "../api/history.js";
import { Name, Text } from "../text/text.js";
import { Value } from "../text/value.js";
import { StatusBadge } from "../ui/badge.js";
import { Notice } from "../ui/notice.js";
import { Outdated, Pending } from "../ui/placeholder.js";
import { ResumeButton } from "./resume-button.js";
import "./moment.css";

export type MomentState = ReturnType<typeof useMoment>;

/** Asks for one step at a time, so that a held arrow key does not have the daemon work out every step it passes. */
export function useMoment(run: string, picked: number | undefined) {
  const [asked, setAsked] = useState(picked);
  const now = useQuery(nowQuery(run));
  const past = useQuery(checkpointQuery(run, asked));
  if (asked !== picked && !past.isFetching) setAsked(picked);
  if (picked === undefined) return { query: now, now: now.data, picked, isBehind: false };
  return { query: past, now: now.data, picked, isBehind: asked !== picked || past.isPlaceholderData };
}

/** The states, the offer and the variables at one step, or now. */
export function Moment({ run, moment }: { readonly run: RunDetail; readonly moment: MomentState }) {
  const { query, now, picked, isBehind } = moment;
  if (!query.data) return <Pending query={query} what="this step" />;
  const { step, state, status, tools, vars } = query.data;
  const offered = tools.filter(({ hidden, native }) => hidden === null && !native);
  const allowed = tools.filter(({ hidden, native }) => hidden === null && native);
  const hidden = tools.filter(({ hidden }) => hidden !== null);
  return (
    <div className="moment" aria-busy={isBehind}>
      {picked === undefined && <Outdated query={query} />}
      {picked === undefined && now && now.digest !== now.fileDigest && !hasEnded(now.status) && <Misfit run={run} />}
      {picked !== undefined && step > picked && !isBehind && (
        <p className="aside">
          A write counts as one step with what it sets, so this is the run after step {formatCount(step)}.
        </p>
      )}
      <section aria-label="State">
        <h3>State</h3>
        <p className="state-line">
          <Name>{state.join(", ")}</Name>
          <StatusBadge status={status} />
        </p>
      </section>
      <section aria-label="On offer">
        <h3>On offer</h3>
        {offered.length > 0 ? <Tools tools={offered} /> : <p className="faint">No tools</p>}
        {picked === undefined && now?.isUnlisted && (
          <p className="aside">
            The daemon has no list from this run's servers, so a tool shown here may be missing or withheld.
          </p>
        )}
      </section>
      {allowed.length > 0 && (
        <section aria-label="Allowed by hooks">
          <h3>Allowed of the client's own tools</h3>
          <Tools tools={allowed} />
        </section>
      )}
      {hidden.length > 0 && (
        <section aria-label="Hidden">
          <h3>Hidden from the agent</h3>
          <Tools tools={hidden} />
        </section>
      )}
      <section aria-label="Variables">
        <h3>Variables</h3>
        <Value value={vars} name="variables" />
      </section>
    </div>
  );
}

function Misfit({ run: { id, freeze, handoffs } }: { readonly run: RunDetail }) {
  const hasResumeButton = freeze !== null || handoffs.length > 0;
  return (
    <Notice tone="warn" icon={FileClock}>
      <div className="stack">
        <p>
          <strong>The run does not fit the edited workflow.</strong> Resume it in a state that the file has now, or
          cancel it.
        </p>
        {!hasResumeButton && (
          <div className="row">
            <ResumeButton run={id} isFrozen={false} />
          </div>
        )}
      </div>
    </Notice>
  );
}

function Tools({ tools }: Pick<RunAtStep, "tools">) {
  return (
    <ul className="tools">
      {tools.map(({ name, hidden }) => (
        <li key={name} data-tone={hidden === null ? "good" : "neutral"}>
          {hidden === null ? <Check /> : <EyeOff />}
          <Name>{name}</Name>
          {hidden !== null && (
            <p className="faint">
              <Text>{hidden}</Text>
            </p>
          )}
        </li>
      ))}
    </ul>
  );
}
