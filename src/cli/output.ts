import { Console } from "node:console";
import { stripVTControlCharacters } from "node:util";
import { printable } from "../common/printable.js";
import { paint, stdout } from "../terminal/style.js";

/** Sends all that other code prints to stderr, since stdout is the protocol's or the result's. */
export function reserveStdout(): void {
  Object.defineProperty(process, "stdout", { value: process.stderr });
  globalThis.console = new Console(process.stderr);
}

/** Prints our own text. Anything from a user, a model or a tool goes through `printable` first. */
export function print(text = ""): void {
  stdout.write(`${text}\n`);
}

/** Lets the reader of a long output catch up, and a signal or a failed write be noticed. */
export function flushed(stream: NodeJS.WriteStream = stdout): Promise<void> {
  return new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
}

export function printJson(value: unknown): void {
  // The escapes are JSON's own, so a program reads the same value.
  print(printable(JSON.stringify(value, null, stdout.isTTY ? 2 : undefined), { lines: true }));
}

/** Prints rows with their columns aligned. The last column may be of any width. */
export function printTable(rows: readonly (readonly string[])[], headings?: readonly string[]): void {
  const all = headings ? [headings.map((heading) => paint("bold", heading)), ...rows] : rows;
  const widthOf = (cell: string) => stripVTControlCharacters(cell).length;
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.slice(0, -1).entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  for (const row of all) {
    const cells = row.map((cell, column) => cell + " ".repeat(Math.max((widths[column] ?? 0) - widthOf(cell), 0)));
    print(cells.join("  ").trimEnd());
  }
}

/** Warns on stderr, so that the output stays one value. */
export function warn(text: string): void {
  console.error(`${paint("yellow", "warning:", process.stderr)} ${printable(text, { lines: true })}`);
}
