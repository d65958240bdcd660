import { picks, type Rule, type Workflow } from "../../workflow/index.js";
import type { Job } from "../model/job.js";

/** The entries of `rules` that apply to a job, in the file's order. An undo or a notification is the file's own call. */
export function rulesFor({ rules }: Workflow, job: Pick<Job, "origin" | "use" | "writes">): readonly Rule[] {
  if (!rules.length || job.origin === "undo" || job.origin === "notify") return [];
  return rules.filter(({ selector }) => picks(selector, job.use, job.writes));
}
