import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { Link } from "wouter";
import { formatCount } from "../../../src/common/counted.js";
import { workflowAddress } from "../shell/addresses.js";
import { useTitle } from "../shell/title.js";
import { Line } from "../text/text.js";
import { Badge } from "../ui/badge.js";
import { Empty, Outdated, Pending } from "../ui/placeholder.js";
import { StatusCounts } from "./parts.js";
import { workflowsQuery } from "./queries.js";
import "./workflows.css";

export function WorkflowsPage() {
  useTitle("Workflows");
  const query = useQuery(workflowsQuery);
  return (
    <div className="page">
      <h1>Workflows</h1>
      <Outdated query={query} />
      <div className="card">
        {!query.data && <Pending query={query} what="the workflows" />}
        {query.data?.length === 0 && (
          <Empty icon={Workflow} title="No workflows yet">
            A workflow appears here when the daemon hosts it, or when it has a run in the ledger.
          </Empty>
        )}
        <ul className="workflows" aria-label="Workflows">
          {query.data?.map(({ name, hosted, runs, withheld }) => (
            <li key={name}>
              <div className="row">
                <Link className="one-line" href={workflowAddress(name)}>
                  <Line>{name}</Line>
                </Link>
                {!hosted && <span className="faint">not hosted here</span>}
                {withheld > 0 && <Badge tone="warn">{formatCount(withheld)} withheld by the lock</Badge>}
              </div>
              <StatusCounts name={name} runs={runs} />
            </li>
          ))}
        </ul>
      </div>
    </div>
  );
}
