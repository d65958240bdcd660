import { useQuery } from "@tanstack/react-query";
import { Activity, ChevronLeft, ChevronRight, Plus, SearchX } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { printable } from "../../../src/common/printable.js";
import { STATUSES } from "../../../src/operator/types.js";
import type { RunQuery, RunSummary } from "../api/client.js";
import { goalWorkflowsQuery, runsQuery } from "../api/queries.js";
import { useTitle } from "../shell/title.js";
import { STATUS_LOOKS } from "../ui/badge.js";
import { DialogButton } from "../ui/dialog-button.js";
import { Empty, Outdated, Pending } from "../ui/placeholder.js";
import { GoalDialog } from "./goal-dialog.js";
import { RunsTable } from "./runs-table.js";
import "./runs.css";

const RUNS_PER_PAGE = 25;
/** The one run more says whether there is another page. */
const LIMIT = RUNS_PER_PAGE + 1;

export function RunsPage() {
  useTitle("Runs");
  const [parameters] = useSearchParams();
  const filter: RunQuery = {
    workflow: parameters.get("workflow") || undefined,
    status: STATUSES.find((status) => status === parameters.get("status")),
  };
  const before = parameters.get("before") || undefined;
  const runs = useQuery(runsQuery({ ...filter, before, limit: LIMIT }));
  const shown = runs.data?.slice(0, RUNS_PER_PAGE) ?? [];
  const older = runs.data?.length === LIMIT ? shown.at(-1)?.id : undefined;

  return (
    <div className="page">
      <header className="page-header">
        <h1>Runs</h1>
        <DialogButton look="primary" icon={Plus} dialog={(close) => <GoalDialog onClose={close} />}>
          Start a goal
        </DialogButton>
      </header>
      <Outdated query={runs} />
      <div className="card">
        <Filters filter={filter} shown={shown} />
        {!runs.data && <Pending query={runs} what="the runs" />}
        {runs.data?.length === 0 && <NoRuns isFiltered={Boolean(filter.workflow ?? filter.status ?? before)} />}
        {shown.length > 0 && <RunsTable runs={shown} />}
      </div>
      <nav className="row pages" aria-label="Pages" hidden={!before && !older}>
        {before && (
          <Link className="button" href={addressWith(filter)}>
            <ChevronLeft /> Newest
          </Link>
        )}
        {older && (
          <Link className="button" href={addressWith({ ...filter, before: older })} onClick={() => scrollTo(0, 0)}>
            Older <ChevronRight />
          </Link>
        )}
      </nav>
    </div>
  );
}

function parametersOf(query: object): URLSearchParams {
  return new URLSearchParams(Object.entries(query).filter(([, value]) => value));
}

function addressWith(query: RunQuery): string {
  return `/?${parametersOf(query)}`;
}

function Filters({ filter, shown }: { readonly filter: RunQuery; readonly shown: readonly RunSummary[] }) {
  const [, setParameters] = useSearchParams();
  const hosted = useQuery(goalWorkflowsQuery).data ?? [];
  const newest = useQuery(runsQuery({ limit: LIMIT })).data ?? [];
  const seen = [...newest, ...shown, filter].flatMap(({ workflow }) => workflow ?? []);
  const workflows = [...new Set([...hosted.map(({ name }) => name), ...seen])].sort();
  const select = (name: "workflow" | "status") => ({
    value: filter[name] ?? "",
    onChange: ({ target }: { target: HTMLSelectElement }) =>
      setParameters(parametersOf({ ...filter, [name]: target.value })),
  });
  return (
    <search className="row filters">
      <select aria-label="Workflow" {...select("workflow")}>
        <option value="">All workflows</option>
        {workflows.map((name) => (
          <option key={name} value={name}>
            {printable(name)}
          </option>
        ))}
      </select>
      <select aria-label="Status" {...select("status")}>
        <option value="">Any status</option>
        {STATUSES.map((status) => (
          <option key={status} value={status}>
            {STATUS_LOOKS[status].label}
          </option>
        ))}
      </select>
    </search>
  );
}

function NoRuns({ isFiltered }: { readonly isFiltered: boolean }) {
  return isFiltered ? (
    <Empty icon={SearchX} title="No runs match">
      Try another filter, or <Link href="/">show all runs</Link>.
    </Empty>
  ) : (
    <Empty icon={Activity} title="No runs yet">
      A run appears here as soon as an agent calls a tool. To connect a client, run{" "}
      <code>pawl install CLIENT WORKFLOW</code>.
    </Empty>
  );
}
