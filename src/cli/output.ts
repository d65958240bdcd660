import { Console } from "node:console";
import { stripVTControlCharacters, styleText } from "node:util";
import { printable } from "../common/printable.js";

export type Style = Parameters<typeof styleText>[0];

/** The real standard output, whatever `reserveStdout` has done. */
export const stdout = process.stdout;

/** Sends all that other code prints to stderr, since stdout is the protocol's or the result's. */
export function reserveStdout(): void {
  Object.defineProperty(process, "stdout", { value: process.stderr });
  globalThis.console = new Console(process.stderr);
}

/** Colours text on a terminal, and leaves it plain in a pipe or under `NO_COLOR`. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = stdout): string {
  return stream.isTTY && !process.env.NO_COLOR ? styleText(style, text, { validateStream: false }) : text;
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

const COLOURS: Readonly<Record<string, Style>> = {
  success: "green",
  succeeded: "green",
  active: "blue",
  running: "yellow",
  waiting: "yellow",
  frozen: "cyan",
  refused: "magenta",
  failure: "red",
  failed: "red",
  in_doubt: "red",
  cancelled: "dim",
};

/** A run's status or a call's outcome, in its colour. */
export function paintStatus(word: string): string {
  return paint(COLOURS[word] ?? "reset", word);
}

export function paintOutcome({ outcome, code }: { outcome: string; code?: string }): string {
  return paintStatus(outcome) + (code ? ` ${paint("dim", `(${code})`)}` : "");
}

/** In the local time zone, to the second. */
export function localTime(moment: string | number): string {
  const time = new Date(moment);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** Warns on stderr, so that the output stays one value. */
export function warn(text: string): void {
  console.error(`${paint("yellow", "warning:", process.stderr)} ${printable(text, { lines: true })}`);
}
