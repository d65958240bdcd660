import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { formatCount } from "../../../src/common/counted.js";
import { STATUSES } from "../../../src/operator/types.js";
import type { WorkflowSummary } from "../api/client.js";
import { runsAddress } from "../shell/addresses.js";
import { Badge, STATUS_LOOKS } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import { ErrorBoundary } from "../ui/error-boundary.js";

const ROWS_AT_FIRST = 10;
const ROWS_GROWTH = 5;

export function Section(props: { readonly title: string; readonly aside?: ReactNode; readonly children: ReactNode }) {
  return (
    <section className="card overview-section" aria-label={props.title}>
      <header className="card-header">
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      <ErrorBoundary what="this part">{props.children}</ErrorBoundary>
    </section>
  );
}

export function Count({ children }: { readonly children: number }) {
  return <td className={children === 0 ? "figure faint" : "figure"}>{formatCount(children)}</td>;
}

/** How many rows a list shows, and the function that has it show more. */
export function useRowLimit() {
  const [limit, setLimit] = useState(ROWS_AT_FIRST);
  return [limit, () => setLimit(limit * ROWS_GROWTH)] as const;
}

export function More(props: { readonly what: string; readonly onClick: () => void; readonly children: string }) {
  return (
    <p className="note more">
      {props.children}
      <Button onClick={props.onClick}>Show more {props.what}</Button>
    </p>
  );
}

/** How many runs have each status, as links to them. */
export function StatusCounts({ name, runs }: Pick<WorkflowSummary, "name" | "runs">) {
  const statuses = STATUSES.filter((status) => runs[status]);
  if (statuses.length === 0) return <p className="faint">No runs yet</p>;
  return (
    <ul className="row status-counts" aria-label="Runs by status">
      {statuses.map((status) => (
        <li key={status}>
          <Link href={runsAddress({ workflow: name, status })}>
            <Badge tone={STATUS_LOOKS[status].tone}>
              {formatCount(runs[status] ?? 0)} {STATUS_LOOKS[status].label.toLowerCase()}
            </Badge>
          </Link>
        </li>
      ))}
    </ul>
  );
}
