import { Box, Transform } from "ink";
import stringWidth from "string-width";
import { paint } from "../../terminal/style.js";
import { clamp, fit } from "../text.js";

export interface Area {
  readonly width: number;
  readonly height: number;
}

/** Rows of styled text, each cut to the width. */
export function Rows({ rows, width, height }: Area & { rows: readonly string[] }) {
  // Ink remembers every text that it has measured, for good. It measures no result of a transform.
  return (
    <Box flexDirection="column" flexShrink={0} width={width} height={height}>
      {rows.slice(0, height).map((row, index) => (
        <Transform key={index} transform={() => fit(row, width)}>
          .
        </Transform>
      ))}
    </Box>
  );
}

interface PaneProps extends Area {
  readonly title: string;
  readonly note?: string;
  readonly hasFocus?: boolean;
  readonly rows: readonly string[];
}

/** Rows under a rule, which is not counted in `height`. The focus shows without colour too. */
export function Pane({ title, note, hasFocus, rows, width, height }: PaneProps) {
  const stroke = (length: number) => paint(hasFocus ? "cyan" : "dim", (hasFocus ? "━" : "─").repeat(length));
  const end = note ? ` ${fit(note, Math.min(stringWidth(note), Math.floor(width * 0.7)))} ` : "";
  const room = width - stringWidth(end) - 4;
  const name = fit(title, Math.min(stringWidth(title), room));
  const rule = `${stroke(1)} ${paint("bold", name)} ${stroke(room - stringWidth(name))}${end}${stroke(1)}`;
  return <Rows rows={[rule, ...rows]} width={width} height={height + 1} />;
}

/** The items that have room, with the selected one in the middle where it can be. */
export function visibleSlice<Item>(items: readonly Item[], index: number, height: number): Item[] {
  const top = clamp(index - Math.floor(height / 2), 0, items.length - height);
  return items.slice(top, top + height);
}

export function marker(isSelected: boolean, hasFocus = true): string {
  return isSelected ? paint(hasFocus ? "cyan" : "dim", hasFocus ? "❯ " : "› ") : "  ";
}

export function dimRow(text: string): string {
  return `  ${paint("dim", text)}`;
}

/** The width of a column: that of its widest cell, up to `most`. */
export function columnWidth(cells: readonly string[], most: number): number {
  return Math.min(Math.max(0, ...cells.map((cell) => stringWidth(cell))), Math.floor(most));
}
