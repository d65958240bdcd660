import { printable } from "../../../src/common/printable.js";
import "./text.css";

/** More than any one line shows, so that a huge text costs no more to draw than a long one. */
const LINE_CHARACTERS = 300;

/** A text that others wrote, in full. Characters that could disguise it are spelt out and marked. */
export function Spelt({ text, lines = false }: { readonly text: string; readonly lines?: boolean }) {
  if (printable(text, { lines }) === text) return text;
  const parts = [];
  let plain = "";
  // Piled accents can be told from ordinary ones only together.
  for (const [unit] of text.matchAll(/\p{M}+|./gsu)) {
    const shown = printable(unit, { lines });
    if (shown === unit) {
      plain += unit;
      continue;
    }
    parts.push(plain, <mark key={parts.length}>{shown}</mark>);
    plain = "";
  }
  return [...parts, plain];
}

/** A name or a sentence that others wrote, kept from reordering what is around it. An ellipsis marks a cut. */
export function Text({ children, most = 2000 }: { readonly children: string; readonly most?: number }) {
  return (
    <bdi dir="ltr">
      <Spelt text={children.length > most ? `${children.slice(0, most)}…` : children} />
    </bdi>
  );
}

/** The start of a text, for a place that has one line. */
export function Line({ children }: { readonly children: string }) {
  return <Text most={LINE_CHARACTERS}>{children}</Text>;
}

/** The name of a tool, a state or a variable. */
export function Name({ children }: { readonly children: string }) {
  return (
    <code>
      <Line>{children}</Line>
    </code>
  );
}
