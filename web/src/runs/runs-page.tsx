import { useQuery } from "@tanstack/react-query";
import { Activity, Plus, SearchX } from "lucide-react";
import { useId } from "react";
import { Link, Redirect } from "wouter";
import { STATUSES } from "../../../src/operator/types.js";
import type { RunQuery, RunSummary } from "../api/client.js";
import { runsQuery } from "../api/queries.js";
import { ChoiceFilter, TextFilter, WorkflowFilter } from "../filters/filters.js";
import { Pager } from "../filters/pager.js";
import { addressWith, FIRST_PAGE, useParameters } from "../filters/parameters.js";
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
  const parameter = useParameters();
  const [search, workflow, caller, before, after] = ["search", "workflow", "caller", "before", "after"].map(parameter);
  const status = STATUSES.find((status) => status === parameter("status"));
  const query: RunQuery = { search, workflow, caller, status, before, after };
  const runs = useQuery(runsQuery({ ...query, limit: LIMIT }));
  const found = runs.data ?? [];
  const shown = after ? found.slice(-RUNS_PER_PAGE) : found.slice(0, RUNS_PER_PAGE);
  const hasMore = found.length === LIMIT;
  const isFirst = !before && !after;
  const pageBeyond = (side: "before" | "after", run: RunSummary | undefined) =>
    run && !runs.isPlaceholderData ? { href: addressWith({ ...FIRST_PAGE, [side]: run.id }) } : undefined;

  return (
    <div className="page">
      {after && runs.data && !runs.isPlaceholderData && !hasMore && <Redirect to={addressWith(FIRST_PAGE)} replace />}
      <header className="page-header">
        <h1>Runs</h1>
        <DialogButton look="primary" icon={Plus} dialog={(close) => <GoalDialog onClose={close} />}>
          Start a goal
        </DialogButton>
      </header>
      <Outdated query={runs} />
      <div className="card">
        <Filters shown={shown} />
        {!runs.data && <Pending query={runs} what="the runs" />}
        {runs.data?.length === 0 && <NoRuns isFiltered={Object.values(query).some(Boolean)} />}
        {shown.length > 0 && <RunsTable runs={shown} />}
      </div>
      <Pager
        isFirst={isFirst}
        newer={isFirst ? undefined : pageBeyond("after", shown[0])}
        older={after || hasMore ? pageBeyond("before", shown.at(-1)) : undefined}
      />
    </div>
  );
}

function Filters({ shown }: { readonly shown: readonly RunSummary[] }) {
  const callersId = useId();
  const callers = [...new Set(shown.map(({ caller }) => caller.name ?? caller.id))];
  return (
    <search className="row filters">
      <TextFilter type="search" name="search" label="Search runs" placeholder="Search by name or id" />
      <WorkflowFilter />
      <ChoiceFilter name="status" label="Status">
        <option value="">Any status</option>
        {STATUSES.map((status) => (
          <option key={status} value={status}>
            {STATUS_LOOKS[status].label}
          </option>
        ))}
      </ChoiceFilter>
      <TextFilter name="caller" label="Caller" placeholder="name or id" list={callersId} />
      <datalist id={callersId}>
        {callers.map((caller) => (
          <option key={caller} value={caller} />
        ))}
      </datalist>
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
