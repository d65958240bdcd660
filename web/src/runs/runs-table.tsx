import { Link } from "wouter";
import { formatCount } from "../../../src/common/counted.js";
import { runLabel } from "../../../src/operator/types.js";
import type { RunSummary } from "../api/client.js";
import { runAddress } from "../shell/addresses.js";
import { Line, Name } from "../text/text.js";
import { StatusBadge } from "../ui/badge.js";
import { RelativeTime } from "../ui/time.js";

export function RunsTable({ runs }: { readonly runs: readonly RunSummary[] }) {
  return (
    <table className="runs" aria-label="Runs, newest first">
      <thead>
        <tr>
          <th className="run">Run</th>
          <th className="workflow">Workflow</th>
          <th className="status">Status</th>
          <th className="state">State</th>
          <th className="caller">Caller</th>
          <th className="steps">Steps</th>
          <th className="started">Started</th>
          <th className="updated">Last change</th>
        </tr>
      </thead>
      <tbody>
        {runs.map(({ id, name, workflow, status, state, caller, step, createdAt, updatedAt }) => (
          <tr key={id}>
            <td className="run">
              <Link href={runAddress(id)} className={name === null ? "mono" : undefined}>
                <Line>{runLabel(id, name)}</Line>
              </Link>
            </td>
            <td className="workflow">
              <Line>{workflow}</Line>
            </td>
            <td className="status">
              <StatusBadge status={status} />
            </td>
            <td className="state">
              <Name>{state.join(", ")}</Name>
            </td>
            <td className="caller">
              <Line>{caller.name ?? caller.id}</Line>
            </td>
            <td className="steps">{formatCount(step)}</td>
            <td className="started">
              <RelativeTime time={createdAt} />
            </td>
            <td className="updated">
              <RelativeTime time={updatedAt} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
