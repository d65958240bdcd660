import type { Json } from "../common/json.js";
import { mapJson } from "./walk.js";

export interface Secret {
  readonly kind: string;
  readonly text: string;
}

/** Where a secret stands in a text, perhaps escaped or encoded. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly secret: Secret;
  /** Whether the same text must be looked for elsewhere, where nothing would give it away. */
  readonly learn: boolean;
  /** Goes round the mask of a number in JSON text, which so stays JSON. */
  readonly quote?: string;
}

const OPENING = "[redacted:";
const FINGERPRINT_LENGTH = 12;
const MASK = /\[redacted:[a-z-]{1,12}:[\w-]{1,12}\]/g;
const ONE_MASK = new RegExp(`^${MASK.source}$`);

/** Stands in for the characters of a mask while a text is searched. It is neither a letter nor a space. */
export const BLANK = "\uffff";

export function formatMask(kind: string, fingerprint: string): string {
  return `${OPENING}${kind}:${fingerprint.replace(/[^\w-]/g, "").slice(0, FINGERPRINT_LENGTH) || "-"}]`;
}

export function isMask(text: string): boolean {
  return ONE_MASK.test(text);
}

export function blankMasks(text: string): string {
  return text.includes(OPENING) ? text.replace(MASK, (mask) => BLANK.repeat(mask.length)) : text;
}

/** Whether any part of `value` was masked, so that it is not what was really sent. */
export function containsMask(value: Json): boolean {
  let found = false;
  const look = <T extends Json>(part: T) => {
    found ||= typeof part === "string" && part.search(MASK) >= 0;
    return part;
  };
  mapJson(value, undefined, { key: look, leaf: look, enter: () => undefined });
  return found;
}

/** The start of a masked text, cut neither inside a mask nor inside a character. */
export function excerptOf(masked: string, length: number): string {
  const opening = masked.lastIndexOf(OPENING, length - 1);
  const cutsMask = opening >= 0 && masked.indexOf("]", opening) >= length;
  return masked.slice(0, cutsMask ? opening : length).replace(/[\ud800-\udbff]$/, "");
}

/** Puts a mask over each span. Spans that overlap share one, and the masks already in the text stay as they are. */
export function cover(text: string, spans: Span[], maskOf: (secret: Secret) => string): string {
  let covered = "";
  let position = 0;
  for (const { start, end, secret, quote = "" } of merge(text, spans)) {
    const part = text.slice(start, end);
    covered += text.slice(position, start);
    covered += part.search(MASK) < 0 ? quote + maskOf(secret) + quote : coverAroundMasks(part, secret.kind, maskOf);
    position = end;
  }
  return covered + text.slice(position);
}

function coverAroundMasks(part: string, kind: string, maskOf: (secret: Secret) => string): string {
  const pieces = part.split(new RegExp(`(${MASK.source})`));
  return pieces.map((text, index) => (index % 2 === 1 || text.trim() === "" ? text : maskOf({ kind, text }))).join("");
}

function merge(text: string, spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (!last || span.start >= last.end) merged.push(span);
    else if (span.end > last.end) {
      const secret = { kind: last.secret.kind, text: text.slice(last.start, span.end) };
      merged[merged.length - 1] = { start: last.start, end: span.end, secret, learn: false };
    } else if (span.quote && span.start === last.start && span.end === last.end) merged[merged.length - 1] = span;
  }
  return merged;
}
