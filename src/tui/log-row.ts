import type { LogEvent } from "../operator/client.js";
import { cutsOf } from "../operator/describe/excerpts.js";
import { eventDetails } from "../terminal/event-line.js";
import { excerpt } from "./text.js";

/** An event's line. The event itself may be megabytes, so it is not kept. */
export interface LogRow {
  readonly step: number;
  readonly time: string;
  readonly type: string;
  readonly outcome: string | undefined;
  /** Whether the ledger kept only an excerpt of one of its values. */
  readonly isCut: boolean;
  readonly details: string;
}

export const MOST_LOG_ROWS = 500;

export function toLogRow(event: LogEvent): LogRow {
  const { step, time, type } = event;
  const outcome = "outcome" in event ? event.outcome : undefined;
  const isCut = Object.keys(cutsOf(event)).length > 0;
  // A slice of a string keeps all of it alive, and a clone does not.
  return structuredClone({ step, time, type: excerpt(type), outcome, isCut, details: eventDetails(event) });
}

/** The place of the first row at or after a step, or else of the last row. */
export function indexOfStep(rows: readonly LogRow[], step = Infinity): number {
  const found = rows.findIndex((row) => row.step >= step);
  return found < 0 ? rows.length - 1 : found;
}
