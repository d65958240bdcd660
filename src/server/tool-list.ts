import type { RunView } from "../runs/index.js";
import type { OfferedTool } from "../states/index.js";

/** A loop of automatic moves needs no thousand notifications. */
const MOST_NOTICES_AT_ONCE = 8;

/** Follows what a client may believe of its tool list, and says when that is out of date. */
export class ListTracker {
  readonly #notify: () => void;
  #known: { view: RunView; startIsListed: boolean } | undefined;

  constructor(notify: () => void) {
    this.#notify = notify;
  }

  listed(view: RunView, startIsListed: boolean): void {
    // A briefing is made when it is first read, and must show the offer as it is now.
    void view.briefing;
    this.#known = { view, startIsListed };
  }

  /** Once for each transition, and once for any other change of the offer. */
  changed(view: RunView, startIsListed: boolean): void {
    const known = this.#known;
    if (known?.startIsListed === startIsListed && view.offersAs(known.view)) return;
    this.listed(view, startIsListed);
    const isSameRun = known?.view.run.id === view.run.id;
    const transitions = view.run.transitions - (isSameRun ? known.view.run.transitions : 0);
    const differs =
      known &&
      (known.startIsListed !== startIsListed ||
        offersDiffer(known.view, view) ||
        (known.view.run.id !== "" && view.hasMovedSince(known.view)));
    const count = Math.min(Math.max(transitions, differs ? 1 : 0), MOST_NOTICES_AT_ONCE);
    for (let sent = 0; sent < count; sent++) this.#notify();
  }

  upstreamsChanged(): void {
    if (this.#known) this.#notify();
  }
}

export function offersDiffer({ briefing: before }: RunView, { briefing: after }: RunView): boolean {
  const isSame = (tool: OfferedTool, index: number) => isSameTool(tool, after.tools[index]);
  return before.tools.length !== after.tools.length || !before.tools.every(isSame);
}

export function isSameTool({ name, description, inputSchema }: OfferedTool, other: OfferedTool | undefined): boolean {
  return other?.name === name && other.description === description && other.inputSchema === inputSchema;
}
