import { picks, type Rule, type Workflow } from "../../workflow/index.js";
import type { Job } from "../model/job.js";

type Picked = Pick<Job, "origin" | "use" | "writes">;

/** The entries of `rules` that apply to a job, in the file's order. An undo or a notification is the file's own call. */
export function rulesFor({ rules }: Workflow, job: Picked): readonly Rule[] {
  return picking(rules, job);
}

export function observedRulesFor({ observes, observedRules }: Workflow, job: Picked): readonly Rule[] {
  return observes ? picking(observedRules, job) : [];
}

function picking(rules: readonly Rule[], job: Picked): readonly Rule[] {
  if (!rules.length || job.origin === "undo" || job.origin === "notify") return [];
  return rules.filter(({ selector }) => picks(selector, job.use, job.writes));
}

/** The marks that a job sets as it is sent. */
export function marksSetBy(workflow: Workflow, job: Picked): string[] {
  return rulesFor(workflow, job).flatMap(({ marks }) => marks);
}
