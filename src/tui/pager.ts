import { printable } from "../common/printable.js";
import { paint, type Style } from "../terminal/style.js";
import { clamp, wrap } from "./text.js";

/** Any of it may be foreign text: the pager spells out what can't be seen. */
export interface Page {
  readonly title: string;
  /** For a page that opens while someone may be typing. A `q` in their words must not close it. */
  readonly closesOnlyOnEscape?: boolean;
  readonly lines: readonly { readonly label?: string; readonly text: string; readonly style?: Style }[];
}

const LABEL_WIDTH = 12;
/** Marks a row that goes on from the one above, so that a long value can't pose as a line of its own. */
const CONTINUATION = "┆ ";

/** A page, wrapped to the screen and scrolled. Nothing of it is cut. */
export class Pager {
  #page: Page;
  /** Whether its last row has been on screen. */
  hasShownEnd = false;
  #rows: string[] = [];
  #width = 0;
  #height = 0;
  #top = 0;

  constructor(page: Page) {
    this.#page = page;
  }

  get title(): string {
    return this.#page.title;
  }

  closesOn(key: string): boolean {
    return key === "escape" || (key === "q" && !this.#page.closesOnlyOnEscape);
  }

  /** Keeps the place in it. */
  replace(page: Page): void {
    this.#page = page;
    this.#width = 0;
  }

  /** Zero until it has been drawn. */
  get height(): number {
    return this.#height;
  }

  move(by: number): void {
    this.#top = clamp(this.#top + by, 0, this.#rows.length - this.#height);
  }

  /** The rows to draw now. */
  show(width: number, height: number): { rows: string[]; top: number; total: number } {
    if (width !== this.#width) {
      const share = this.#top / Math.max(this.#rows.length, 1);
      this.#rows = this.#page.lines.flatMap((line) => rowsOf(line, width));
      this.#top = Math.floor(share * this.#rows.length);
    }
    [this.#width, this.#height] = [width, height];
    this.move(0);
    this.hasShownEnd ||= this.#top + height >= this.#rows.length;
    return { rows: this.#rows.slice(this.#top, this.#top + height), top: this.#top, total: this.#rows.length };
  }
}

function rowsOf({ label, text, style }: Page["lines"][number], width: number): string[] {
  const [first, rest] =
    label === undefined
      ? ["", paint("dim", CONTINUATION)]
      : [paint("dim", label.padEnd(LABEL_WIDTH)), " ".repeat(LABEL_WIDTH)];
  const rows = wrap(printable(text), width - (label === undefined ? CONTINUATION.length : LABEL_WIDTH));
  return rows.map((row, index) => (index ? rest : first) + (style ? paint(style, row) : row));
}
