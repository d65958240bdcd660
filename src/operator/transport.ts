import { type ErrorCode, messageOf, PawlError } from "../common/errors.js";
import { holdsInexactNumber, type Json, nestsDeeperThan } from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import type { ErrorBody } from "./types.js";

export interface ClientOptions {
  /** Where the host adds its token, its CSRF header or its socket. */
  readonly fetch: (url: string, init: RequestInit) => Promise<Response> | Response;
  /** What stands before `/api/`. A page leaves it out. */
  readonly baseUrl?: string;
}

/** The API's refusal. `status` is 0 when no answer came, and then the request may or may not have been carried out. */
export class OperatorError extends PawlError {
  override readonly name: string = "OperatorError";
  readonly status: number;

  constructor(status: number, { code, message, ...hints }: ErrorBody["error"]) {
    // The host has codes of its own, such as the one for a missing token.
    super(code as ErrorCode, message, hints);
    this.status = status;
  }
}

export interface Sending {
  readonly method?: "POST" | "DELETE";
  readonly query?: object;
  readonly body?: object;
  readonly signal?: AbortSignal;
}

/** Resolves to a successful response, or throws an `OperatorError`. */
export async function send(options: ClientOptions, path: string, sending: Sending = {}): Promise<Response> {
  const { fetch, baseUrl = "" } = options;
  const { method, query = {}, body, signal } = sending;
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const url = `${baseUrl}/api/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
  const content = body && { body: serialize(body), headers: { "content-type": "application/json" } };

  let response: Response;
  try {
    response = await fetch(url, { method, signal, ...content });
  } catch (error) {
    const message = `The daemon did not answer: ${messageOf(error)}`;
    throw new OperatorError(0, { code: "unreachable", message, hint: "`pawl daemon status` says whether it is up." });
  }
  if (response.ok) return response;
  const refusal = (await response.json().catch(() => undefined)) as Partial<ErrorBody> | undefined;
  const unexplained = { code: "internal", message: `The daemon answered with the status ${response.status}.` };
  throw new OperatorError(response.status, refusal?.error?.message ? refusal.error : unexplained);
}

/** Refuses what JSON would not carry as it is: infinity would arrive as null, and a deep value overflows the stack. */
function serialize(body: object): string {
  const value = body as Json;
  const flaw = nestsDeeperThan(value, LIMITS.resultDepth + 1)
    ? { message: "A value is nested too deeply.", hint: "Give a flatter one." }
    : holdsInexactNumber(value) && {
        message: "A number is too large.",
        hint: "Give a smaller one, or give it as text.",
      };
  if (flaw) throw new OperatorError(400, { code: "invalid_input", ...flaw });
  return JSON.stringify(body);
}

/** One part of a path. A URL has no way to spell these three, and would lead to another route. */
export function segment(text: string): string {
  if (!["", ".", ".."].includes(text)) return encodeURIComponent(text);
  throw new OperatorError(400, { code: "invalid_input", message: `"${text}" is not an id.`, hint: "Give the id." });
}
