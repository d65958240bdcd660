import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { formatCount } from "../../../src/common/counted.js";
import type { RollbackPlan, RollbackRequest } from "../api/client.js";
import { rollbackPlanQuery } from "../api/history.js";
import { Remainder } from "../text/long-text.js";
import { Name } from "../text/text.js";
import { Value } from "../text/value.js";
import { Badge } from "../ui/badge.js";
import { ErrorText } from "../ui/notice.js";
import "./rollback-preview.css";

const WRITES_AT_ONCE = 20;

type Props = Required<RollbackRequest> & { readonly run: string };

/** What the rollback would restore, and what it would do with each write, before it is confirmed. */
export function RollbackPreview({ run, to, writes, stayEnded }: Props) {
  // Each plan reads the run's history, so the digits of a step that is being typed do not each ask for one.
  const [asked, setAsked] = useState(to);
  const query = useQuery(rollbackPlanQuery(run, asked));
  if (asked !== to && !query.isFetching) setAsked(to);
  const { data: plan, error } = asked === to ? query : { data: undefined, error: null };
  if (!plan) return <p className="faint">{error ? <ErrorText error={error} /> : "Working out what it would do…"}</p>;
  const [undone] = writes === "force" || stayEnded ? [] : plan.undoneBefore;
  return (
    <div className="rollback-preview">
      {!stayEnded && (
        <section aria-label="Will be restored">
          <h3>
            Restores <Name>{plan.state.join(", ")}</Name> and these variables, as of step {formatCount(plan.step)}
          </h3>
          <Value value={plan.vars} name="variables" none="No variables" />
          {plan.movesOnTo && (
            <p className="aside">
              From there it moves on by itself to <Name>{plan.movesOnTo.join(", ")}</Name>.
            </p>
          )}
        </section>
      )}
      {undone !== undefined && (
        <p data-tone="bad">
          That step counts on the write of step {undone}, which has been undone. This stops the rollback.
        </p>
      )}
      <section aria-label="Writes that it passes">
        {plan.writes.length ? <Writes passed={plan.writes} choice={writes} /> : <h3>It passes no write.</h3>}
      </section>
      {plan.clientChanges > 0 && (
        <p data-tone="warn">
          It does not take back the agent's own edits and commands, of which {formatCount(plan.clientChanges)} came
          since.
        </p>
      )}
    </div>
  );
}

function Writes({ passed, choice }: { readonly passed: RollbackPlan["writes"]; readonly choice: Props["writes"] }) {
  const [shown, setShown] = useState(WRITES_AT_ONCE);
  const isStopped = choice === "refuse" || (choice === "undo" && passed.some(({ undo }) => undo === null));
  return (
    <>
      <h3>{isStopped ? "It will be refused, and nothing will change" : "It passes these writes"}</h3>
      <ul>
        {passed.slice(0, shown).map(({ step, tool, undo }) => (
          <li key={step}>
            <span>
              <Name>{tool}</Name> <span className="faint">step {formatCount(step)}</span>
              {undo !== null && choice === "undo" && (
                <span className="faint">
                  , undo: <Name>{undo}</Name>
                </span>
              )}
            </span>
            {choice === "force" ? (
              <Badge tone="warn">will be left done</Badge>
            ) : undo === null ? (
              <Badge tone="bad">has no undo</Badge>
            ) : (
              <Badge tone={isStopped ? "neutral" : "good"}>{isStopped ? "has an undo" : "will be undone"}</Badge>
            )}
          </li>
        ))}
      </ul>
      {shown < passed.length && (
        <Remainder action="Show more" onClick={() => setShown(shown * 2)}>
          {`Showing ${shown} of ${formatCount(passed.length)} writes.`}
        </Remainder>
      )}
    </>
  );
}
