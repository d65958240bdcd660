import type { FileEdit } from "../../states/index.js";

const FILE_HEADER = /^[\s\u0085]*\*\*\* ((?:Add|Update|Delete) File|Move to): (.*?)\r?$/s;
/** What Codex takes for white space at the end of a header. */
const TRAILING_SPACE = /(?<![\s\u0085])[\s\u0085]+$/;

interface Section {
  readonly header: string;
  readonly path: string;
  readonly lines: string[];
}

/** Every file that a patch adds, changes, deletes or moves to. A line that only looks like a header counts too. */
export function filesOfPatch(patch: string): { paths: string[]; edits: FileEdit[] }[] {
  const sections: Section[] = [];
  for (const line of patch.split("\n")) {
    const [, header = "", path] = FILE_HEADER.exec(line) ?? [];
    if (path === undefined) sections.at(-1)?.lines.push(line);
    else sections.push({ header, path, lines: [] });
  }
  return sections.map((section, index) => {
    const next = sections[index + 1];
    const move: FileEdit[] = next?.header === "Move to" ? [{ action: "move", after: next.path }] : [];
    return { paths: [section.path.replace(TRAILING_SPACE, ""), section.path], edits: [...editsOf(section), ...move] };
  });
}

function editsOf({ header, lines }: Section): FileEdit[] {
  if (header === "Delete File") return [{ action: "delete" }];
  if (header === "Add File") return [{ action: "write", after: textOf(lines, ["+"]) }];
  const hunks: string[][] = [[]];
  for (const line of lines) {
    if (line.startsWith("@@")) hunks.push([]);
    else hunks.at(-1)?.push(line);
  }
  return hunks
    .map((hunk) => ({ action: "replace" as const, before: textOf(hunk, [" ", "-"]), after: textOf(hunk, [" ", "+"]) }))
    .filter(({ before, after }) => before !== after);
}

/** The lines that begin with one of these signs, without it. */
function textOf(lines: readonly string[], signs: readonly string[]): string {
  return lines.flatMap((line) => (signs.includes(line.charAt(0)) ? `${line.slice(1)}\n` : [])).join("");
}
