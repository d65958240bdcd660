import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import { printable } from "../common/printable.js";

/** More than any row has room for. */
const LONGEST_ROW = 1000;
const MOST_FITTED = 1000;

/** The start of a foreign text, for a row that `fit` will cut anyway. */
export function excerpt(foreign: string): string {
  return printable(foreign.length > LONGEST_ROW ? `${foreign.slice(0, LONGEST_ROW)}…` : foreign);
}

/** Measuring is the dearest part of a frame, and most rows are those of the frame before. */
const fitted = new Map<string, string>();

/** Cuts styled text to a width, with an ellipsis, or pads it. */
export function fit(text: string, width: number): string {
  const key = `${width} ${text}`;
  const known = fitted.get(key);
  if (known !== undefined) return known;
  const cut = cliTruncate(text, Math.max(width, 0));
  const padded = cut + " ".repeat(Math.max(width - stringWidth(cut), 0));
  if (fitted.size >= MOST_FITTED) fitted.clear();
  fitted.set(key, padded);
  return padded;
}

/** Breaks plain text into rows, after a space where one is near. The rows, joined, are the text. */
export function wrap(text: string, width: number): string[] {
  const rows: string[] = [];
  let [start, end, used] = [0, 0, 0];
  let gap = { end: 0, used: 0 };
  for (const character of text) {
    const cells = cellsOf(character);
    if (used + cells > width && used > 0) {
      const cut = gap.end > start && gap.used > width / 2 ? gap : { end, used };
      rows.push(text.slice(start, cut.end));
      [start, used] = [cut.end, used - cut.used];
    }
    end += character.length;
    used += cells;
    if (character === " ") gap = { end, used };
  }
  return [...rows, text.slice(start)];
}

const widths = new Map<string, number>();

/** Terminals disagree on which characters join into one cell. Counting each alone can only make a row shorter. */
function cellsOf(character: string): number {
  if (character <= "~") return 1;
  const cells = widths.get(character) ?? Math.max(stringWidth(character), 1);
  widths.set(character, cells);
  return cells;
}

/** How far a time is from now, in its largest unit. */
export function timeFromNow(iso: string): string {
  const minutes = Math.floor(Math.abs(Date.now() - Date.parse(iso)) / 60_000);
  if (minutes < 1) return "<1m";
  if (minutes < 120) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(Math.min(value, most), least);
}
