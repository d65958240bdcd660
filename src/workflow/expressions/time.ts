import { EvaluationError } from "./errors.js";
import { Duration, finite, NS_PER_MS, Timestamp } from "./values.js";

const DAY_MS = 86_400_000;
const UNIT_NS = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9, d: DAY_MS * 1e6 };
const DURATION_PART = /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|us|µs|ms|s|m|h|d)/gy;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.(\d+))?)?)(Z|[+-]\d\d:\d\d)?)?$/i;
const [EARLIEST_MS, LATEST_MS] = [Date.parse("0001-01-01T00:00:00Z"), Date.parse("9999-12-31T23:59:59.999Z")];

export function timestampAt(ns: bigint): Date {
  const time = new Timestamp(ns);
  if (time.getTime() >= EARLIEST_MS && time.getTime() <= LATEST_MS) return time;
  throw new EvaluationError("the timestamp is out of range");
}

/** A JSON number holds a time of this century to about a microsecond, and its further digits are noise. */
export function fromSeconds(seconds: number): Date {
  const whole = Math.floor(finite(seconds));
  return timestampAt(BigInt(whole) * 1000n * NS_PER_MS + BigInt(Math.round((seconds - whole) * 1e6) * 1000));
}

/** Reads ISO 8601. A time with no offset is UTC, so that a guard means the same on every machine. */
export function readTimestamp(text: string): Date {
  const [, day = "", time = "00:00", fraction = "", offset = "Z"] = TIMESTAMP.exec(text) ?? [];
  const ms = Date.parse(`${day}T${time.slice(0, "00:00:00".length)}${offset.toUpperCase()}`);
  // Date.parse turns 30 February into a day in March.
  if (day && !Number.isNaN(ms) && new Date(day).toISOString().startsWith(day)) {
    return timestampAt(BigInt(ms) * NS_PER_MS + BigInt(fraction.slice(0, 9).padEnd(9, "0")));
  }
  throw new EvaluationError("timestamp() needs an ISO 8601 time, such as 2025-01-31T09:00:00Z");
}

export function readDuration(text: string): Duration {
  const unsigned = text.replace(/^[+-]/, "");
  let [ns, length] = [0n, 0];
  for (const [part, whole, fraction = "", unit] of unsigned.matchAll(DURATION_PART)) {
    const unitNs = UNIT_NS[unit as keyof typeof UNIT_NS];
    ns += BigInt(finite(Number(whole))) * BigInt(unitNs) + BigInt(Math.round(Number(`0.${fraction}`) * unitNs));
    length += part.length;
  }
  if (text === "0" || (length > 0 && length === unsigned.length)) return new Duration(text.startsWith("-") ? -ns : ns);
  throw new EvaluationError("duration() needs a text such as 90s, 1h30m or 7d");
}

/** A date whose UTC fields show what a clock in `zone` showed at `time`. */
export function inZone(time: Date, zone: string): Date {
  const offset = /^[+-]?\d\d:\d\d$/.test(zone) ? zone : offsetOf(time, zone);
  const [hours = 0, minutes = 0, seconds = 0] = offset.replace(/^\D/, "").split(":").map(Number);
  const ms = ((hours * 60 + minutes) * 60 + seconds) * 1000;
  return new Date(time.getTime() + (/^[+\d]/.test(offset) ? ms : -ms));
}

/** Making a format takes far longer than a guard should, and a workflow seldom has two zones. */
let lastZone: { name: string; format: Intl.DateTimeFormat } | undefined;

function offsetOf(time: Date, name: string): string {
  try {
    if (lastZone?.name !== name) {
      lastZone = { name, format: new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" }) };
    }
  } catch {
    throw new EvaluationError(`there is no time zone "${name}"`);
  }
  return lastZone.format.format(time).split("GMT")[1] ?? "";
}

export const TIMESTAMP_FIELDS: Record<string, (time: Date) => number> = {
  getFullYear: (time) => time.getUTCFullYear(),
  getMonth: (time) => time.getUTCMonth(),
  getDate: (time) => time.getUTCDate(),
  getDayOfMonth: (time) => time.getUTCDate() - 1,
  getDayOfWeek: (time) => time.getUTCDay(),
  getDayOfYear: (time) => (time.getTime() - new Date(time).setUTCMonth(0, 1)) / DAY_MS,
  getHours: (time) => time.getUTCHours(),
  getMinutes: (time) => time.getUTCMinutes(),
  getSeconds: (time) => time.getUTCSeconds(),
  getMilliseconds: (time) => time.getUTCMilliseconds(),
};

export const DURATION_FIELDS: Record<string, number> = {
  getHours: UNIT_NS.h,
  getMinutes: UNIT_NS.m,
  getSeconds: UNIT_NS.s,
  getMilliseconds: UNIT_NS.ms,
};
