// The caller is an unknown that the run holds. Its id stays, and all else about it may change between any two moves.
import type { Caller, Identity } from "../../../common/identity.js";
import type { Job, Run } from "../../../states/index.js";
import { LIST, MAP, NULL, of, STRING } from "../symbolic/domain.js";
import type { Branch } from "../symbolic/facts.js";
import { markerOf, type Term } from "../symbolic/terms.js";

export type CallerTerms = Partial<Record<keyof Caller, Term>>;

/** The caller of a new run, or with `run`, what a later request may say of its owner. */
export function unknownCaller(branch: Branch, run?: Run): { identity: Identity; terms: CallerTerms } {
  const kinds = { ...(!run && { id: STRING }), name: STRING | NULL, groups: LIST, claims: MAP };
  const terms = Object.entries(kinds).map(([field, kind]) => [field, branch.fresh(of(kind), "run")] as const);
  const markers = Object.fromEntries(terms.map(([field, term]) => [field, markerOf(term)]));
  // The gate only passes these on to expressions, where a marker stands for a value of any type.
  return { identity: { ...run?.owner, ...markers } as Identity, terms: Object.fromEntries(terms) };
}

/**
 * After the caller has changed, look-ups that read it are made again, and their old answers would pile up without
 * bound. So all are made again, which allows more than a real run does. Which tools have answered stays known.
 */
export function withoutAnswers(job: Job): Job {
  if (job.sends || !job.facts) return job;
  const answered = Object.entries(job.facts).filter(([, { outcome }]) => outcome === "success");
  const uses = answered.map(([key]) => key.slice(0, key.indexOf(" ") + 1));
  return { ...job, facts: Object.fromEntries(uses.map((use) => [use, { outcome: "success" }])) };
}
