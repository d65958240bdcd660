import { InvalidArgumentError } from "commander";
import { parseDuration } from "../workflow/duration.js";

/** An unset shell variable must not pass for the default, nor for a name. */
export function notEmpty(text: string): string {
  if (text) return text;
  throw new InvalidArgumentError("It is empty. If it comes from a variable, set that.");
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number, ${range}.`);
  };
}

export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError("Give a number and its unit, such as 45s, 10m, 12h or 30d.");
}

export function positiveDurationMs(text: string): number {
  const ms = durationMs(text);
  if (ms > 0) return ms;
  throw new InvalidArgumentError("Give a duration of 1ms or more.");
}

/** A time, given as how long ago it was or in ISO 8601. A date alone starts at midnight UTC. */
export function pointInTime(text: string): number {
  const ago = parseDuration(text);
  if (ago !== undefined) return Math.max(Date.now() - ago, 0);
  const time = /^\d{4}-\d\d-\d\d([T ]|$)/.test(text) ? Date.parse(text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new InvalidArgumentError("Give how long ago, such as 12h or 7d, or a time, such as 2030-01-31T09:00:00Z.");
}
