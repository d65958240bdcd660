import { SearchX } from "lucide-react";
import { Link } from "wouter";
import { formatCount } from "../../../src/common/counted.js";
import { runLabel } from "../../../src/operator/types.js";
import type { FoundCall } from "../api/client.js";
import { TextFilter, WorkflowFilter } from "../filters/filters.js";
import { runAddress } from "../shell/addresses.js";
import { useTitle } from "../shell/title.js";
import { Line } from "../text/text.js";
import { Empty, Outdated, Pending } from "../ui/placeholder.js";
import { CallFilters, CallPager, SearchBar, useCallQuery, useCalls } from "./call-search.js";
import { Hit } from "./hit.js";

export function SearchPage() {
  useTitle("Search");
  const query = useCallQuery();
  const calls = useCalls(query);
  return (
    <div className="page search-page">
      <header className="page-header">
        <h1>Search</h1>
      </header>
      <Outdated query={calls} />
      <div className="card">
        <SearchBar calls={calls}>
          <TextFilter
            type="search"
            name="text"
            label="Search calls"
            placeholder="Words in arguments, results or messages"
          />
          <WorkflowFilter />
          <CallFilters />
          <TextFilter name="run" label="Run" waits />
        </SearchBar>
        {!calls.data && <Pending query={calls} what="the calls" />}
        {calls.data?.calls.length === 0 && <NoCalls isFiltered={Object.keys(query).length > 0} />}
        <ol className="hits" aria-label="Calls, newest first" aria-busy={calls.isPlaceholderData}>
          {calls.data?.calls.map((call) => (
            <HitInAnyRun key={`${call.run} ${call.step}`} call={call} />
          ))}
        </ol>
      </div>
      <CallPager calls={calls} />
    </div>
  );
}

function HitInAnyRun({ call }: { readonly call: FoundCall }) {
  const { run, runName, step, workflow, caller } = call;
  return (
    <Hit call={call} link={run === null ? undefined : { href: `${runAddress(run)}?step=${step}` }}>
      <span className="place">
        {run === null ? (
          "Reached no run"
        ) : (
          <>
            <Line>{runLabel(run, runName)}</Line>, step {formatCount(step)}
          </>
        )}
      </span>
      {workflow && (
        <span>
          <Line>{workflow}</Line>
        </span>
      )}
      <span>
        <Line>{caller.name ?? caller.id}</Line>
      </span>
    </Hit>
  );
}

function NoCalls({ isFiltered }: { readonly isFiltered: boolean }) {
  return isFiltered ? (
    <Empty icon={SearchX} title="No calls match">
      A tool, a rule or a caller needs its whole name, and what was masked can't be found.{" "}
      <Link href="/search">Show all calls</Link>.
    </Empty>
  ) : (
    <Empty icon={SearchX} title="No calls yet">
      Every call of every run can be found here.
    </Empty>
  );
}
