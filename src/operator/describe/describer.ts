import type { EventType } from "../../states/model/events.js";
import type { LogEvent } from "../types.js";
import type { Parts } from "./line.js";
import type { Summary } from "./summary.js";

/** A line has all the facts, for a log. A summary has a few words, for a view that shows the event itself beside it. */
export interface Describer<Type extends EventType> {
  line(event: LogEvent<Type>): Parts;
  summary(event: LogEvent<Type>): Summary;
}

export type Describers = { readonly [Type in EventType]: Describer<Type> };
