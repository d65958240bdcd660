import { useState } from "react";
import { counted, formatCount } from "../../../src/common/counted.js";
import type { Json } from "../../../src/common/json.js";
import { Button } from "../ui/button.js";
import { piecesOf } from "./pieces.js";
import { Piece, Reader } from "./reader.js";
import { ValueTools } from "./value-tools.js";

const SHORT = { characters: 160, lines: 3 };

interface Props {
  readonly text: string;
  /** What it is, such as "Goal". It names the buttons, and the file of a download. */
  readonly name?: string;
  /** The value that the text spells, if it is not the text itself. */
  readonly value?: Json;
}

/** Whether a text is more than can be read at a glance, and selected by hand. */
export function isLong(text: string): boolean {
  return text.length > SHORT.characters || text.split("\n").length > SHORT.lines;
}

/** A text of any length. What it does not show at once, it counts and offers. */
export function LongText({ text, name = "text", value = text }: Props) {
  const [isOpen, setOpen] = useState(false);
  if (!isLong(text)) return <Piece text={text} />;

  const [start = ""] = piecesOf(text, 1);
  const isWhole = start.length === text.length;
  const total = counted(text.length, "character");
  return (
    <div className="long-text" data-whole={isWhole}>
      {isOpen && !isWhole ? <Reader text={text} /> : <Piece text={start} />}
      {!isWhole && (
        <Remainder action={isOpen ? "Show less" : "Show all"} onClick={() => setOpen(!isOpen)}>
          {isOpen ? `Scroll to read all ${total}.` : `Showing ${formatCount(start.length)} of ${total}.`}
        </Remainder>
      )}
      <div className="value-footer">
        <span>{isWhole ? total : `All ${total}`}</span>
        <ValueTools name={name} value={value} />
      </div>
    </div>
  );
}

export function Remainder(props: { readonly action: string; readonly onClick: () => void; readonly children: string }) {
  return (
    <p className="remainder" data-tone="warn">
      {props.children}
      <Button onClick={props.onClick}>{props.action}</Button>
    </p>
  );
}
