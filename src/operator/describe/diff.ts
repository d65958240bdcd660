import { diffLines } from "diff";
import type { FileEdit } from "../../states/model/events.js";

/** Past this many differing lines, the old text is shown as removed and the new as added. */
const MOST_LINES_COMPARED = 1000;

/** The lines of a coding agent's edit. Each begins with `+`, `-` or a space. */
export function diffOf({ action, before = "", after = "" }: FileEdit): string[] {
  if (action === "move") return [];
  const parts = diffLines(before, after, { maxEditLength: MOST_LINES_COMPARED }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return parts.flatMap(({ value, added, removed }) => {
    const sign = added ? "+" : removed ? "-" : " ";
    const lines = value ? value.replace(/\n$/, "").split("\n") : [];
    return lines.map((line) => `${sign} ${line}`);
  });
}
