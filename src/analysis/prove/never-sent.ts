import { formatPath, nearest, splitUse, type Workflow } from "../../workflow/index.js";
import { upstreamTools } from "../assumed-catalog.js";
import { claimedTools } from "./claimed-tools.js";
import { toolsIn } from "./monitor.js";
import { withRelayedAsTools } from "./relayed.js";

/** A remark on each claimed tool that the file has no way to. A misspelt name would be proved of without a word. */
export function namesNeverSent(written: Workflow): string[] {
  const workflow = withRelayedAsTools(written);
  // To be out of reach is just what these claim.
  const claims = workflow.claims.filter((claim) => claim.kind !== "at_most" || claim.count > 0);
  const claimed = [...new Set(claims.flatMap(toolsIn))];
  const sent = upstreamTools(
    workflow,
    claimed.map((use) => splitUse(use).tool),
  );
  const misnamed = claimed
    .filter((use) => !sent.has(use))
    .map((use) => {
      const near = nearest(use, sent);
      return `A claim names ${use}, which nothing in the workflow sends.${near ? ` Did you mean ${near}?` : ""}`;
    });
  const idle = claims.filter((claim) => !claim.calls.length && claimedTools(workflow, claim)?.length === 0);
  return [...misnamed, ...idle.map(({ at }) => `The claim ${formatPath(at)} picks nothing that the workflow sends.`)];
}
