// What every front end says of each type of event. Nothing behind this file imports from Node, so the cockpit shares it.
import { type EventType, PAWL } from "../../states/model/events.js";
import type { LogEvent, WriteFate } from "../types.js";
import { APPROVAL_EVENTS } from "./approval-events.js";
import { CALL_EVENTS } from "./call-events.js";
import { CONTROL_EVENTS } from "./control-events.js";
import type { Describer, Describers } from "./describer.js";
import { cutsOf } from "./excerpts.js";
import { dim, note, type Part, text, value } from "./line.js";
import { MINION_EVENTS } from "./minion-events.js";
import { describeFate, fateOf, labelOfFate, withWrites } from "./rollbacks.js";
import { RUN_EVENTS } from "./run-events.js";
import type { Summary } from "./summary.js";

const DESCRIBERS: Describers = {
  ...RUN_EVENTS,
  ...CALL_EVENTS,
  ...APPROVAL_EVENTS,
  ...MINION_EVENTS,
  ...CONTROL_EVENTS,
};

/** For a type that a newer pawl has written to a shared ledger. */
const UNKNOWN: Describer<EventType> = {
  line: ({ step, time, type, actor, caller, ...data }) => [value(data)],
  summary: ({ type }) => ({ icon: "unknown", name: type }),
};

function describerOf<Type extends EventType>(type: Type): Describer<Type> {
  return Object.hasOwn(DESCRIBERS, type) ? DESCRIBERS[type] : UNKNOWN;
}

/**
 * What follows the event's type in a log. Its parts are printable, and long values are cut and say so. With the run's
 * `fates`, a write says what a later rollback did with it.
 */
export function lineOf(event: LogEvent, fates: readonly WriteFate[] = []): Part[] {
  const fate = fateOf(event, fates);
  const parts = [
    ...describerOf(event.type).line(withWrites(event, fates)),
    fate && note(describeFate(fate)),
    event.actor !== PAWL && dim(`by ${text(whoDid(event))}`),
  ];
  return parts.flatMap((part) => part || []);
}

export function summaryOf(event: LogEvent, fates: readonly WriteFate[] = []): Summary {
  const fate = fateOf(event, fates);
  return {
    ...describerOf(event.type).summary(withWrites(event, fates)),
    fate: fate && { label: labelOfFate(fate), tone: fate.fate === "undone" || fate.fate === "left" ? "warn" : "bad" },
    isCut: Object.keys(cutsOf(event)).length > 0,
  };
}

/** The actor, with the name of the person whom it acted for. */
export function whoDid({ actor, caller }: LogEvent): string {
  return caller?.name === undefined ? actor : `${actor} (${caller.name})`;
}
