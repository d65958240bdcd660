import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef } from "react";
import { piecesOf } from "./pieces.js";
import { Spelt } from "./text.js";

const PIECE_HEIGHT_GUESS = 300;

export function Piece({ text }: { readonly text: string }) {
  return (
    <div className="piece">
      <Spelt text={text} lines />
    </div>
  );
}

/** Scrolls through a text of any length, and draws only the pieces in view. */
export function Reader({ text }: { readonly text: string }) {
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
