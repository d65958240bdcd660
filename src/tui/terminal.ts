import { emitKeypressEvents, type Interface, type Key as ReadlineKey } from "node:readline";
import { Writable } from "node:stream";

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

export interface Key {
  /** The character itself, or a name such as `up`, `return` or `ctrl-c`. */
  readonly name: string;
  /** What it types into a field. */
  readonly text: string;
}

interface Listeners {
  onKey(key: Key): void;
  onResize(): void;
  onEnd(): void;
}

const CSI = "\u001b[";
/** The alternate screen, no cursor, no wrapping (so that no row can scroll the screen), and marks around a paste. */
const ENTER = `${CSI}?1049h${CSI}?25l${CSI}?7l${CSI}?2004h`;
const LEAVE = `${CSI}0m${CSI}?2004l${CSI}?7h${CSI}?25h${CSI}?1049l`;
const synchronized = (drawing: string) => `${CSI}?2026h${drawing}${CSI}?2026l`;
/** How long to wait before a lone escape counts as the Esc key. */
const ESCAPE_MS = 50;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

const { stdin, stdout } = process;

/** The user's terminal, held from construction until `restore`. */
export class Terminal {
  /** Takes one whole frame in each write. */
  readonly frames: NodeJS.WriteStream;
  readonly #listeners: Listeners;
  #frame: string[] = [];
  #onScreen: string[] = [];
  #isPasting = false;
  #isHeld = true;

  constructor(listeners: Listeners) {
    this.#listeners = listeners;
    const write = (frame: string, _: unknown, done: () => void) => {
      this.#frame = frame.split("\n");
      this.#draw();
      done();
    };
    const frames = new Writable({ decodeStrings: false, write });
    this.frames = Object.defineProperty(frames, "columns", { get: () => this.size.columns }) as NodeJS.WriteStream;

    // The exit event comes before Node prints an uncaught error, which so lands on the ordinary screen.
    process.on("exit", this.restore);
    // Ink kills the process on a signal that has no lasting listener but its own.
    for (const signal of SIGNALS) process.on(signal, listeners.onEnd);
    emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    stdin.setRawMode(true).on("keypress", this.#press).on("end", listeners.onEnd).on("error", listeners.onEnd);
    stdout.on("resize", this.#resize).on("drain", this.#draw).write(ENTER);
  }

  /** A serial line may report no size. */
  get size(): Size {
    return { columns: stdout.columns || 80, rows: stdout.rows || 24 };
  }

  readonly restore = (): void => {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    for (const signal of SIGNALS) process.off(signal, this.#listeners.onEnd);
    stdout.off("resize", this.#resize).off("drain", this.#draw).write(LEAVE);
    stdin.off("keypress", this.#press).setRawMode(false).pause();
  };

  /** Sends only the rows that differ. A slow line skips frames rather than queue them. */
  readonly #draw = (): void => {
    if (!this.#isHeld || stdout.writableNeedDrain) return;
    const rows = Array.from({ length: this.size.rows }, (_, row) => this.#frame[row] ?? "");
    const changes = rows.map((text, row) => (text === this.#onScreen[row] ? "" : `${CSI}${row + 1};1H${CSI}K${text}`));
    this.#onScreen = rows;
    if (changes.some(Boolean)) stdout.write(synchronized(changes.join("")));
  };

  readonly #resize = (): void => {
    this.#onScreen = [];
    this.#listeners.onResize();
  };

  readonly #press = (typed: string | undefined, { name = "", ctrl }: ReadlineKey): void => {
    const text = typed && !/\p{Cc}/u.test(typed) ? typed : "";
    if (name === "paste-start" || name === "paste-end") this.#isPasting = name === "paste-start";
    else if (ctrl && name === "c") this.#listeners.onEnd();
    // What is pasted is only ever text: its letters are no commands, and its line breaks submit nothing.
    else if (this.#isPasting) this.#listeners.onKey({ name: "paste", text: text || " " });
    else if (ctrl && name === "l") this.#resize();
    else this.#listeners.onKey({ name: text || (ctrl ? `ctrl-${name}` : name), text });
  };
}
