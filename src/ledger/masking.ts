import { createHash } from "node:crypto";
import { configure } from "safe-stable-stringify";
import { fitsIn, type Json, type JsonObject, nestsDeeperThan } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { excerptOf, type Masked, type Redactor, type Secret } from "../redact/index.js";
import type { NewEvent } from "./ledger.js";

const EXCERPT_LENGTH = 2048;
const MAX_RESULT_DEPTH = 500;
const MAX_REMEMBERED_SECRETS = 128;
const MAX_REMEMBERED_CHARACTERS = 32 * 1024;

const stringifyShallow = configure({ maximumDepth: MAX_RESULT_DEPTH, deterministic: false });

/** `verbatim` is the same object as `masked` when there is nothing to seal. */
export interface Copies {
  readonly verbatim: JsonObject;
  readonly masked: JsonObject;
}

export interface MaskedChange {
  /** The very object that was passed in, when it holds no secret. */
  readonly body: JsonObject;
  readonly events: readonly (Pick<NewEvent, "type" | "time" | "actor"> & { readonly data: Copies })[];
  readonly hasNewSecret: boolean;
  /** The very list that was passed in, when there is nothing more to remember. */
  readonly remembered: readonly Secret[];
  /** Whether the body holds a secret that there was no room to remember. */
  readonly hasForgottenSecret: boolean;
}

/** Masks all parts of a commit as one, so that a secret named in one part is hidden in the others. */
export function maskChange(
  redactor: Redactor,
  change: { body?: JsonObject; events: readonly NewEvent[] },
  remembered: readonly Secret[],
): MaskedChange {
  const { body = {}, events } = change;
  const values: Json[] = [body];
  for (const { actor, data } of events) values.push(actor, data);
  const parts = redactor.maskTogether(values, remembered);
  const partAt = (index: number) => parts[index] as Masked;
  const isNew = (secret: Secret) => !isAmong(remembered, secret);

  let kept = partAt(0).secrets;
  const masked = events.map((event, index) => {
    const [actor, data] = [partAt(2 * index + 1), partAt(2 * index + 2)];
    if (event.keep && data.secrets.length > 0) kept = [...kept, ...data.secrets];
    return {
      type: event.type,
      time: event.time,
      actor: actor.value as string,
      data: copiesOf(event, data.value as JsonObject),
    };
  });
  const next = kept.some(isNew) ? remember(remembered, kept) : remembered;
  return {
    body: partAt(0).value as JsonObject,
    events: masked,
    hasNewSecret: parts.some(({ secrets }) => secrets.some(isNew)),
    remembered: next,
    hasForgottenSecret: next !== remembered && partAt(0).secrets.some((secret) => !isAmong(next, secret)),
  };
}

function isAmong(secrets: readonly Secret[], { text }: Secret): boolean {
  return secrets.some((secret) => secret.text === text);
}

function copiesOf({ data, keep }: NewEvent, masked: JsonObject): Copies {
  const summary = summarise(data.result, masked.result);
  const shown = summary ? { ...masked, result: summary } : masked;
  if (!keep || masked === data) return { verbatim: shown, masked: shown };
  return { verbatim: summary ? { ...data, result: summary } : data, masked: shown };
}

/** The excerpt is cut from the masked result, because half of a secret would no longer be recognised. */
function summarise(result: Json | undefined, masked: Json | undefined): JsonObject | undefined {
  if (result === undefined || (typeof result === "string" && fitsIn(LIMITS.recordedResultBytes, result)))
    return undefined;
  const { text, whole } = toText(result);
  const bytes = Buffer.byteLength(text);
  if (whole && bytes <= LIMITS.recordedResultBytes) return undefined;
  const excerpt = excerptOf(masked === result ? text : toText(masked ?? null).text, EXCERPT_LENGTH);
  return { sha256: createHash("sha256").update(text).digest("hex"), bytes, excerpt };
}

/** A tool can answer with JSON nested more deeply than the stack allows, and its call must still be recorded. */
function toText(value: Json): { text: string; whole: boolean } {
  if (!nestsDeeperThan(value, MAX_RESULT_DEPTH)) return { text: JSON.stringify(value), whole: true };
  return { text: stringifyShallow(value) ?? "", whole: false };
}

/** When there are too many, credentials stay first, since nothing else gives them away, and then the latest found. */
function remember(remembered: readonly Secret[], found: readonly Secret[]): readonly Secret[] {
  const candidates = [...found, ...remembered];
  const kept = new Map<string, Secret>();
  let room = MAX_REMEMBERED_CHARACTERS;
  for (const secret of [...candidates.filter(({ kind }) => kind === "credential"), ...candidates]) {
    if (kept.size === MAX_REMEMBERED_SECRETS) break;
    if (kept.has(secret.text) || secret.text.length > room) continue;
    kept.set(secret.text, secret);
    room -= secret.text.length;
  }
  return [...kept.values()];
}
