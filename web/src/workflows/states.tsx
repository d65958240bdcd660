import { CircleAlert } from "lucide-react";
import { type CSSProperties, Fragment } from "react";
import { Link } from "wouter";
import { counted, formatCount } from "../../../src/common/counted.js";
import { type Diagram, hasEnded, runLabel, STATUSES } from "../../../src/operator/types.js";
import type { RunCounts, WorkflowOverview } from "../api/client.js";
import { Chart } from "../chart/chart.js";
import { runAddress } from "../shell/addresses.js";
import { Line, Name } from "../text/text.js";
import { Notice } from "../ui/notice.js";
import { Count, Section } from "./parts.js";

type Props = { readonly overview: WorkflowOverview };

/** The chart with its counts, and the same as a table, which can be read at any size. */
export function States({ overview }: Props) {
  const { diagram, states } = overview;
  const counts = new Map<string, RunCounts>(states.map((one) => [one.state, one]));
  const rows = diagram ? outlineOf(diagram) : states.map(({ state }) => ({ state, depth: 0 }));
  // The chart of a workflow without states is one box, which all of its runs are in.
  const only = rows.length === 0 ? diagram?.nodes[0] : undefined;
  const all = totalOf(overview);
  if (only && all.open + all.ended > 0) counts.set(only.id, all);
  const lit = [...counts].flatMap(([state, { open }]) => (open > 0 ? state : []));
  return (
    <Section title="Runs in each state">
      <div className="overview-states" data-has-states={rows.length > 0}>
        {diagram ? (
          <Chart diagram={diagram} state={lit} counts={counts} />
        ) : (
          <p className="note">The chart can't be drawn without the ledger's key.</p>
        )}
        {rows.length > 0 && (
          <div>
            <table className="figures">
              <thead>
                <tr>
                  <th>State</th>
                  <th className="figure">Open</th>
                  <th className="figure">Ended</th>
                </tr>
              </thead>
              <tbody>
                {rows.map(({ state, depth }) => (
                  <tr key={state}>
                    <th scope="row" style={{ "--depth": depth } as CSSProperties}>
                      <Name>{state}</Name>
                    </th>
                    <Count>{counts.get(state)?.open ?? 0}</Count>
                    <Count>{counts.get(state)?.ended ?? 0}</Count>
                  </tr>
                ))}
              </tbody>
            </table>
            <p className="note">
              A run counts in every state that it is in, outer ones too. One that has ended stays where it ended.
            </p>
          </div>
        )}
      </div>
    </Section>
  );
}

export function RemovedStates({ overview: { removedStates } }: Props) {
  if (removedStates.length === 0) return null;
  const hasOpen = removedStates.some(({ open }) => open > 0);
  return (
    <section aria-label="Removed states">
      <Notice tone={hasOpen ? "warn" : "neutral"} icon={CircleAlert}>
        <strong>Some runs are in states that the workflow no longer has,</strong> and so are not on the chart.
        {hasOpen && " An open one can't go on until you resume it in another state, on its page."}
        <ul>
          {removedStates.map(({ state, open, ended, examples }) => (
            <li key={state}>
              <Name>{state}</Name>: {counted(open, "open run")}
              {examples.map(({ id, name }, index) => (
                <Fragment key={id}>
                  {index === 0 ? " (" : ", "}
                  <Link href={runAddress(id)}>
                    <Line>{runLabel(id, name)}</Line>
                  </Link>
                </Fragment>
              ))}
              {open > examples.length && ", …"}
              {open > 0 && ")"}, and {formatCount(ended)} ended
            </li>
          ))}
        </ul>
      </Notice>
    </section>
  );
}

/** The states in the file's order, each with how deeply it is nested. */
function outlineOf({ nodes }: Diagram) {
  const depths = new Map<string, number>();
  for (const { id, parent, shape } of nodes) {
    if (shape !== "start" && shape !== "any") depths.set(id, parent === null ? 0 : (depths.get(parent) ?? 0) + 1);
  }
  return [...depths].map(([state, depth]) => ({ state, depth }));
}

function totalOf({ runs }: WorkflowOverview): RunCounts {
  const total = { open: 0, ended: 0 };
  for (const status of STATUSES) total[hasEnded(status) ? "ended" : "open"] += runs[status] ?? 0;
  return total;
}
