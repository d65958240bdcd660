import { CHANGES, type Change, countsOf, type Group, type Summary, type Tally } from "../../analysis/replay/index.js";
import { groupBy } from "../../common/collections.js";
import { counted } from "../../common/counted.js";
import { printable } from "../../common/printable.js";
import type { Redactor } from "../../redact/index.js";
import { shorten } from "../../states/index.js";
import { paint } from "../../terminal/style.js";
import { print } from "../output.js";

const LONGEST_LINE = 300;

const HEADINGS: Record<Change, string> = {
  newlyRefused: "Newly refused by",
  newlyAllowed: "Newly allowed, once refused by",
  observed: "Would be refused if enforced, by",
  stillRefused: "Refused as before by",
};

export interface Presentation {
  /** The workflow's file. */
  readonly path: string;
  lineOf(rule: string): number | null;
  /** A log was not masked when it was written, and a summary may end up in the output of CI. */
  readonly redactor: Redactor;
}

/** The `summary` of `--json`. */
export function summaryAsJson(summary: Summary, { lineOf, redactor }: Presentation): object {
  const rules = [...byRule(summary.groups)].map(([rule, groups]) => {
    const examples = CHANGES.flatMap((change) => {
      const group = groups.find((one) => one.change === change);
      if (!group) return [];
      const { tool, code, message, arguments: args } = group.first;
      return { change, ...group.tally.examples[0], tool, arguments: redactor.mask(args), code, message };
    });
    return { rule, line: lineOf(rule), ...countsOf(groups), examples };
  });
  const { calls, counts, unknown, observedUnknown, leftOut } = summary;
  return { calls, ...counts, unknown: unknown.count, observedUnknown, leftOut, rules };
}

/** Without `showsChanges`, a replay that changes nothing does not say so. */
export function printSummary(summary: Summary, presentation: Presentation, { showsChanges = false }): void {
  const { calls, counts, groups, unknown, episodes, episodesRefused, refused, observedUnknown, leftOut } = summary;
  if (showsChanges || groups.length) {
    const observed = counts.observed ? `, ${counts.observed} more refused if the observed rules are enforced` : "";
    const changes = `${counts.newlyRefused} newly refused, ${counts.newlyAllowed} newly allowed${observed}`;
    print(paint("bold", `Of ${counted(calls, "call")}: ${changes}`));
    print();
  }
  for (const change of CHANGES) {
    for (const [rule, ofRule] of byRule(groups.filter((group) => group.change === change))) {
      const line = presentation.lineOf(rule);
      const place = line === null ? "" : ` (${presentation.path}:${line})`;
      print(oneLine(`${HEADINGS[change]} ${rule}${place}: ${counted(countsOf(ofRule)[change], "call")}`));
      for (const group of ofRule) printGroup(group, presentation);
    }
  }
  if (unknown.count) {
    printTally(unknown, paint("yellow", "unknown"), ["The record lacks a value that the verdict needs, or masks it."]);
  }
  if (observedUnknown) print(`The record lacks what an observed rule needs for ${counted(observedUnknown, "call")}`);
  if (leftOut) print(`Left out: ${counted(leftOut, "call")} of a client's or a provider's own tools`);
  const where = refused ? ` in ${counted(episodesRefused, "episode")}` : "";
  print(
    `${counted(episodes, "episode")}, ${counted(calls, "call")}: ${refused} refused${where}, ${unknown.count} unknown`,
  );
}

function byRule(groups: readonly Group[]): Map<string, Group[]> {
  return groupBy(groups, ({ first }) => first.rule);
}

function printGroup({ first, tally }: Group, { redactor }: Presentation): void {
  const details = [first.cause ?? [], `with ${JSON.stringify(redactor.mask(first.arguments))}`].flat();
  printTally(tally, `${paint("bold", oneLine(first.tool))}  ${paint("magenta", first.code)}`, [
    oneLine(first.message),
    ...details.map((detail) => paint("dim", oneLine(detail))),
  ]);
}

function printTally({ count, examples }: Tally, heading: string, lines: readonly string[]): void {
  const places = examples.map(({ id, call }) => `${oneLine(String(id))} call ${call}`).join(", ");
  print(`${String(count).padStart(6)}  ${heading}`);
  for (const line of [...lines, paint("dim", `at ${places}${count > examples.length ? ", …" : ""}`)]) {
    print(`        ${line}`);
  }
  print();
}

function oneLine(text: string): string {
  return printable(shorten(text.replaceAll(/\s+/g, " ").trim(), LONGEST_LINE));
}
