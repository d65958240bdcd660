import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef, useState } from "react";
import { counted } from "../../../src/common/counted.js";
import { Button } from "../ui/button.js";
import { piecesOf } from "./pieces.js";
import { Spelt } from "./text.js";

const PIECE_HEIGHT_GUESS = 300;

/** A text of any length. What it does not show at once, it counts and offers. */
export function LongText({ text }: { readonly text: string }) {
  const [isOpen, setOpen] = useState(false);
  const [start = ""] = piecesOf(text, 1);
  if (start.length === text.length) return <Piece text={text} />;

  const total = counted(text.length, "character");
  return (
    <div>
      {isOpen ? <Reader text={text} /> : <Piece text={start} />}
      <Remainder action={isOpen ? "Show less" : "Show all"} onClick={() => setOpen(!isOpen)}>
        {isOpen ? `Scroll to read all ${total}.` : `Showing ${start.length.toLocaleString("en")} of ${total}.`}
      </Remainder>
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

function Piece({ text }: { readonly text: string }) {
  return (
    <div className="piece">
      <Spelt text={text} lines />
    </div>
  );
}

function Reader({ text }: { readonly text: string }) {
  const scroller = useRef<HTMLElement>(null);
  const pieces = useMemo(() => piecesOf(text), [text]);
  const list = useVirtualizer({
    count: pieces.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => PIECE_HEIGHT_GUESS,
  });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={scroller} className="reader" tabIndex={0} aria-label="The whole text">
      <div className="pieces" style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => (
          <div key={index} ref={list.measureElement} data-index={index} style={{ top: start }}>
            <Piece text={pieces[index] ?? ""} />
            {index < pieces.length - 1 && !pieces[index]?.endsWith("\n") && <hr title="The line goes on" />}
          </div>
        ))}
      </div>
    </section>
  );
}
