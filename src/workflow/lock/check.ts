import type { Catalog } from "../catalog.js";
import { checkAgainstCatalog } from "../check-catalog.js";
import type { Finding } from "../findings.js";
import type { Workflow } from "../model.js";
import { describeDifference } from "./compare.js";
import { lockedCatalog, ServerLock } from "./server-lock.js";

/** Reports whatever the lock would withhold from a live catalog. */
export function checkWithheld(workflow: Workflow, live: Catalog): Finding[] {
  const withheld = Object.keys(workflow.servers).flatMap((server) => {
    const listing = live.get(server);
    if (!listing || listing.fault !== undefined) return [];
    return ServerLock.of(workflow, server)?.screen(listing).withheld ?? [];
  });
  return withheld.map((difference) => ({
    severity: "error",
    code: "lock_mismatch",
    message: `${describeDifference(difference)}, so it is withheld`,
    hint: "See the difference with pawl lock --check, and accept it with pawl lock.",
    at: ["servers", difference.server],
    onKey: true,
  }));
}

/** Checks a workflow against its lock, in the place of its servers. */
export function checkAgainstLock(workflow: Workflow): Finding[] {
  return checkAgainstCatalog(workflow, lockedCatalog(workflow)).map((finding) => {
    if (finding.code !== "unknown_tool") return finding;
    const hint = `${finding.hint ?? ""} If the server has it, run pawl lock.`.trim();
    return { ...finding, message: `${finding.message} in the lock`, hint };
  });
}
