import type { Signal } from "../common/cancellation.js";
import { isJsonObject, type JsonObject, nestsDeeperThan } from "../common/json.js";
import { URLS_REQUIRED } from "../common/json-rpc.js";
import { LIMITS } from "../common/limits.js";
import { printable } from "../common/printable.js";
import { isLessSevere, type Notice, type Question, type Relay, type UserAnswer } from "../runs/index.js";
import type { ToolResult } from "../workflow/index.js";
import { type ClientRequest, type FormsByRequest, RequestError } from "./protocol.js";

export const CANCEL: UserAnswer = { action: "cancel" };

/** Passes what servers ask and say during one call to the client that made it. */
export class CallRelay implements Relay {
  /** The request that the client has open for the call. Without a session, each answer comes in a new one. */
  request: ClientRequest;
  readonly ask: Relay["ask"];
  #requiredUrls: readonly Question[] = [];

  constructor(request: ClientRequest, ask: Relay["ask"]) {
    this.request = request;
    this.ask = ask;
  }

  get user(): string {
    return `user:${(this.request.client ?? "unknown").slice(0, 100)}`;
  }

  get modes(): Relay["modes"] {
    return this.request.forms?.modes ?? [];
  }

  get logLevel(): Relay["logLevel"] {
    return this.request.logging?.level;
  }

  tell(notice: Notice): void {
    const { notify, logging, forms } = this.request;
    if (notice.type === "urls_required") this.#requiredUrls = notice.questions;
    else if (notice.type === "log") {
      if (logging && !isLessSevere(notice.entry.level, logging.level ?? "debug")) {
        notify("notifications/message", notice.entry);
      }
    } else if (forms?.by === "request") {
      notify("notifications/elicitation/complete", { elicitationId: notice.elicitationId });
    }
  }

  /** The pages that the user must visit, if that is why the call ended as it did. */
  urlsRequiredBy(result: object): readonly Question[] {
    const pawl = (result as Partial<ToolResult>)._meta?.pawl;
    return isJsonObject(pawl) && pawl.code === "tool_error" ? this.#requiredUrls : [];
  }
}

/** Makes a call for a client that has a session, or that shows no questions. */
export async function callInSession(
  request: ClientRequest,
  forms: FormsByRequest | undefined,
  send: (relay: Relay) => Promise<ToolResult>,
): Promise<ToolResult> {
  const relay = new CallRelay(request, async (question, withdrawn) =>
    forms ? askInSession(forms, question, withdrawn) : { action: "decline" },
  );
  const result = await send(relay);
  const elicitations = relay.urlsRequiredBy(result).map(paramsOf);
  if (!elicitations.length) return result;
  // The text has the server's own words, and the briefing if the failure moved the run.
  const message = result.content.map(({ text }) => text).join("\n\n");
  throw new RequestError(URLS_REQUIRED, message, { elicitations });
}

function askInSession(forms: FormsByRequest, question: Question, withdrawn: Signal): Promise<UserAnswer> {
  return new Promise((resolve) => {
    withdrawn.addEventListener("abort", () => resolve(CANCEL));
    void forms.ask(paramsOf(question), withdrawn).then((answer) => resolve(readAnswer(question, answer)));
  });
}

/** A client shows every question as Pawl's, so its first line says whose it is. */
export function paramsOf({ server, message, key: _, ...rest }: Question): JsonObject {
  const heading = `The server "${server}" asks the following. This is not an approval by Pawl.`;
  return { ...rest, message: `${heading}\n\n${printable(message, { lines: true })}` };
}

/** What is not plainly an answer counts as a question that was dismissed. */
export function readAnswer({ mode }: Question, answer: { action?: unknown; content?: unknown } = {}): UserAnswer {
  const { action, content } = answer;
  if (action !== "accept") return action === "decline" ? { action } : CANCEL;
  if (mode === "url" || !isJsonObject(content)) return { action };
  return nestsDeeperThan(content, LIMITS.argumentDepth) ? CANCEL : { action, content };
}
