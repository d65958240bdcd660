import type { Json, JsonObject } from "../common/json.js";
import type { Masked, Redactor, Secret } from "../redact/index.js";
import { withExcerpts } from "./excerpts.js";
import type { NewEvent } from "./ledger.js";

const MAX_REMEMBERED_SECRETS = 128;
const MAX_REMEMBERED_CHARACTERS = 32 * 1024;

/** `verbatim` is the same object as `masked` when there is nothing to seal. */
export interface Copies {
  readonly verbatim: JsonObject;
  readonly masked: JsonObject;
}

export interface MaskedChange {
  /** The very object that was passed in, when it holds no secret. */
  readonly body: JsonObject;
  readonly events: readonly (Pick<NewEvent, "type" | "time" | "actor"> & { readonly data: Copies })[];
  /** The secrets in it that the run did not remember. */
  readonly newSecrets: readonly Secret[];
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
  const maskedBody = partAt(0).value as JsonObject;
  if (parts.every(({ secrets }) => secrets.length === 0)) {
    return { body: maskedBody, events: masked, newSecrets: [], remembered, hasForgottenSecret: false };
  }
  const isNew = isMissingFrom(remembered);
  const next = kept.some(isNew) ? remember(remembered, kept) : remembered;
  return {
    body: maskedBody,
    events: masked,
    newSecrets: parts.flatMap(({ secrets }) => secrets.filter(isNew)),
    remembered: next,
    hasForgottenSecret: next !== remembered && partAt(0).secrets.some(isMissingFrom(next)),
  };
}

function isMissingFrom(secrets: readonly Secret[]): (secret: Secret) => boolean {
  const texts = new Set(secrets.map(({ text }) => text));
  return ({ text }) => !texts.has(text);
}

function copiesOf({ data, keep }: NewEvent, masked: JsonObject): Copies {
  if (keep) return { verbatim: data, masked };
  const shown = withExcerpts(data, masked);
  return { verbatim: shown, masked: shown };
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
