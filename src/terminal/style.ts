import { styleText } from "node:util";

export type Style = Parameters<typeof styleText>[0];

/** The real standard output, whatever `reserveStdout` has done. */
export const stdout = process.stdout;

/** Colours text on a terminal, and leaves it plain in a pipe or under `NO_COLOR`. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = stdout): string {
  return stream.isTTY && !process.env.NO_COLOR ? styleText(style, text, { validateStream: false }) : text;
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
