import type { JsonObject } from "../../common/json.js";
import type { EventData, EventType, OfCaller } from "../../states/model/events.js";
import type { Status } from "../../states/model/status.js";

/** A run just after one step of its history. */
export interface RunAtStep {
  readonly step: number;
  readonly time: string;
  /** The version of the workflow that governed it. */
  readonly digest: string;
  readonly state: string[];
  /** The active states, outer ones included. */
  readonly active: string[];
  readonly status: Status;
  readonly vars: JsonObject;
  /** The active states' tools, with `allow` globs as written. `hidden` says why the model was not offered one. */
  readonly tools: {
    readonly name: string;
    readonly state: string;
    readonly hidden: string | null;
    /** Whether it is one of a coding client's own, which no list of tools has. */
    readonly native?: true;
  }[];
}

/** A run at this instant. Where a daemon serves it, `tools` has the names that the servers list, in place of globs. */
export interface RunNow extends RunAtStep {
  /** The version that the workflow's file has now. */
  readonly fileDigest: string;
  /** Whether its servers could not be asked, so that a tool which one lacks or a lock withholds may be shown on offer. */
  readonly isUnlisted: boolean;
}

/** What a rollback to a step would restore, and what it would pass. */
export interface RollbackPlan {
  /** The step that it goes to, which for a write is that of its last `set` or `goto`. */
  readonly step: number;
  readonly state: string[];
  readonly vars: JsonObject;
  /** Where the run would then move at once by itself, as by a `next`. Null if it would stay. */
  readonly movesOnTo: string[] | null;
  /** The writes since then that stand, newest first, each with the tool that would undo it. */
  readonly writes: { readonly step: number; readonly tool: string; readonly undo: string | null }[];
  /** The steps of the writes that it counts on, but that have been undone. */
  readonly undoneBefore: number[];
  /** How many edits and commands a coding client was allowed since then. No rollback takes those back. */
  readonly clientChanges: number;
}

/** What a rollback did with the write of `step`. */
export interface WriteFate {
  readonly step: number;
  readonly tool: string;
  readonly fate: "undone" | "undo_failed" | "undo_in_doubt" | "left";
  /** The step of the undo, or of the rollback that left it. */
  readonly at: number;
  /** The step of the `rolled_back` event, if the rollback went on to restore the run. */
  readonly rollback: number | null;
}

/** The real size in bytes of each value of an event that the ledger cut to an excerpt, by its path. */
export type Cuts = { cut?: Record<string, number> };

/** A newer pawl may have written types that this one does not know, so a `switch` on `type` needs a default. */
export type LogEvent<Type extends EventType = EventType> = {
  [Each in Type]: { step: number; time: string; type: Each; actor: string } & EventData[Each] & OfCaller & Cuts;
}[Type];

export interface EventPage {
  /** Oldest first. */
  readonly events: LogEvent[];
  /** The run's last step. Steps count from 1, with no gaps. */
  readonly lastStep: number;
}

export interface FeedItem {
  /** The cursor to resume after. */
  readonly position: number;
  readonly run: string | null;
  readonly event: LogEvent;
}

/** The steps just after `after`, else those just before `before`, else the last ones. */
export interface EventQuery {
  readonly after?: number;
  readonly before?: number;
  /** 200 unless given; at most 1,000. */
  readonly limit?: number;
}
