import { counted } from "../../common/counted.js";
import { isJsonObject, type Json } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";

/** As much of an event as says what the ledger cut. */
export interface MaybeCut {
  readonly cut?: Readonly<Record<string, number>>;
  readonly caller?: unknown;
  readonly arguments?: Json;
  readonly given?: Json;
  readonly result?: Json;
  readonly item?: Json;
}

export type Payload = "arguments" | "given" | "result" | "item";

/** The real size in bytes of each value that the ledger cut, by its path in the event. */
export function cutsOf({ cut, caller, result }: MaybeCut): Readonly<Record<string, number>> {
  if (cut || caller) return cut ?? {};
  // An event of ledger format 1 has no `caller` and no `cut`, so only the shape of its result can tell.
  if (!isJsonObject(result) || Object.keys(result).length !== 3) return {};
  const { sha256, bytes, excerpt } = result;
  const isTooLong = typeof bytes === "number" && bytes > LIMITS.recordedResultBytes;
  return isTooLong && typeof excerpt === "string" && /^[\da-f]{64}$/.test(String(sha256)) ? { result: bytes } : {};
}

interface Excerpt {
  readonly start: string;
  readonly sha256: string;
  readonly bytes: number;
}

/** What is left of a value that the ledger cut: the start of its JSON text. Undefined for one that is whole. */
export function excerptOf(event: MaybeCut, field: Payload): Excerpt | undefined {
  const [bytes, kept] = [cutsOf(event)[field], event[field]];
  return bytes === undefined || !isJsonObject(kept)
    ? undefined
    : { start: String(kept.excerpt), sha256: String(kept.sha256), bytes };
}

export function describeCut(bytes: number): string {
  return `cut by Pawl from ${counted(bytes, "byte")}`;
}
