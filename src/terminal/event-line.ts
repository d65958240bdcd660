import type { LogEvent, WriteFate } from "../operator/client.js";
import { lineOf } from "../operator/describe/events.js";
import { type Part, text } from "../operator/describe/line.js";
import { localTime, paint, paintStatus } from "./style.js";

const TYPE_WIDTH = "approval_requested".length;

export function eventLine(event: LogEvent, stepWidth: number, fates?: readonly WriteFate[]): string {
  const when = paint("dim", `${String(event.step).padStart(stepWidth)}  ${localTime(event.time)}`);
  return `${when}  ${text(event.type).padEnd(TYPE_WIDTH)}  ${eventDetails(event, fates)}`.trimEnd();
}

/** What follows the type. */
export function eventDetails(event: LogEvent, fates?: readonly WriteFate[]): string {
  return lineOf(event, fates).map(paintPart).join(" ");
}

function paintPart(part: Part): string {
  if (typeof part === "string") return part;
  return part.style === "verdict" ? paintStatus(part.text) : paint(part.style, part.text);
}
