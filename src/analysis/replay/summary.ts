import type { Finding, Verdicts } from "./verdicts.js";

const EXAMPLES_KEPT = 3;

export interface Place {
  readonly id: Verdicts["id"];
  readonly call: number;
}

/** How often something happened, and the first places. */
export class Tally {
  count = 0;
  readonly examples: Place[] = [];

  add(place: Place): void {
    if (this.count++ < EXAMPLES_KEPT) this.examples.push(place);
  }
}

/** What a rule did to a call, set against what the record says became of that call. */
export const CHANGES = ["newlyRefused", "newlyAllowed", "observed", "stillRefused"] as const;
export type Change = (typeof CHANGES)[number];

/** The calls of one tool that one rule changed in one way, for one reason. */
export interface Group {
  readonly change: Change;
  readonly first: Finding;
  readonly tally: Tally;
}

/** The verdicts of many episodes, by rule. It does not grow with their number. */
export class Summary {
  episodes = 0;
  episodesRefused = 0;
  calls = 0;
  leftOut = 0;
  observedUnknown = 0;
  readonly counts = countsOf([]);
  readonly unknown = new Tally();
  readonly #groups = new Map<string, Group>();

  add({ id, calls, leftOut, refused, newlyAllowed, observed, observedUnknown, unknown }: Verdicts): void {
    this.episodes++;
    this.episodesRefused += refused.length ? 1 : 0;
    this.calls += calls;
    this.leftOut += leftOut;
    this.observedUnknown += observedUnknown;
    for (const call of unknown) this.unknown.add({ id, call });
    for (const refusal of refused) this.#count(refusal.isNew ? "newlyRefused" : "stillRefused", id, [refusal]);
    for (const finding of newlyAllowed) this.#count("newlyAllowed", id, [finding]);
    for (const findings of observed) this.#count("observed", id, findings);
  }

  get refused(): number {
    return this.counts.newlyRefused + this.counts.stillRefused;
  }

  /** The busiest first. */
  get groups(): Group[] {
    return [...this.#groups.values()].sort((a, b) => b.tally.count - a.tally.count);
  }

  /** A call counts once in all, and once for each rule that has a finding on it. */
  #count(change: Change, id: Place["id"], findings: readonly Finding[]): void {
    this.counts[change]++;
    for (const finding of findings) {
      const key = `${change} ${finding.rule} ${finding.tool} ${finding.reason}`;
      const group = this.#groups.get(key) ?? { change, first: finding, tally: new Tally() };
      this.#groups.set(key, group);
      group.tally.add({ id, call: finding.call });
    }
  }
}

export function countsOf(groups: readonly Group[]): Record<Change, number> {
  const counts = { newlyRefused: 0, newlyAllowed: 0, observed: 0, stillRefused: 0 };
  for (const { change, tally } of groups) counts[change] += tally.count;
  return counts;
}
