import { randomUUID } from "node:crypto";
import { Cancellation, type Signal } from "../common/cancellation.js";
import type { JsonObject } from "../common/json.js";
import type { Question, UserAnswer } from "../runs/index.js";
import { textReply } from "../states/index.js";
import { toResult } from "./results.js";
import { CANCEL, CallRelay, paramsOf, readAnswer } from "./server-questions.js";
import { callWithApprovals } from "./stateless-approvals.js";
import { askInResult, invalidState, type Round, readState } from "./stateless-rounds.js";

const URL_DECLINED = textReply("failure", "tool_error", "The user did not open the page that the server requires.");

/** The calls whose client has been given a question and is yet to return, by the id in its `requestState`. */
const suspended = new Map<string, StatelessCall>();

/**
 * Answers one round of a stateless client's call. A server's question ends the round, while the call itself stays under
 * way in this process, so the round that brings the answer sends nothing again.
 */
export async function answerRound(round: Round): Promise<object> {
  const state = await readState(round);
  if (typeof state?.question === "string") {
    const call = suspended.get(state.question);
    if (call) return call.resume(round);
    throw invalidState(
      "The question is closed, or another process asked it. Make the call again, with no requestState.",
    );
  }
  const urlKeys = Array.isArray(state?.urlKeys) ? state.urlKeys : [];
  const isDeclined = urlKeys.some((key) => (round.forms.answerTo(String(key))?.action ?? "accept") !== "accept");
  return isDeclined ? toResult(URL_DECLINED, undefined) : new StatelessCall(round, state).next();
}

interface OpenQuestion {
  readonly id: string;
  readonly question: Question;
  close(answer: UserAnswer): void;
}

class StatelessCall {
  readonly #cancellation = new Cancellation();
  readonly #relay: CallRelay;
  readonly #result: Promise<object>;
  /** The client is shown the first, and then the next. */
  readonly #open = new Set<OpenQuestion>();
  #round: Round;
  #onQuestion = () => {};

  constructor(round: Round, state: JsonObject | undefined) {
    this.#round = round;
    this.#relay = new CallRelay(round.request, (question, withdrawn) => this.#ask(question, withdrawn));
    const call = {
      ...round.call,
      signal: this.#cancellation,
      relay: this.#relay,
      onProgress: round.call.onProgress && ((progress) => this.#round.call.onProgress?.(progress)),
    } satisfies Round["call"];
    this.#result = callWithApprovals({ ...round, call }, state);
  }

  /** Resolves to the next question or to the call's result, whichever comes first. */
  async next(): Promise<object> {
    const { signal } = this.#round.request;
    const cancel = () => this.#cancellation.abort();
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    try {
      for (;;) {
        const [first] = this.#open;
        if (first) {
          suspended.set(first.id, this);
          return await this.#show({ [keyOf(first.question)]: first.question }, { question: first.id });
        }
        const asked = new Promise<void>((resolve) => {
          this.#onQuestion = resolve;
        });
        const result = await Promise.race([this.#result, asked]);
        if (result) return await this.#finish(result);
      }
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }

  /** A round that brings no answer is asked the same question again. */
  resume(round: Round): Promise<object> {
    this.#round = round;
    this.#relay.request = round.request;
    const [first] = this.#open;
    const answer = first && round.forms.answerTo(keyOf(first.question));
    if (first && answer) first.close(readAnswer(first.question, answer));
    return this.next();
  }

  #ask(question: Question, withdrawn: Signal): Promise<UserAnswer> {
    return new Promise((resolve) => {
      const id = randomUUID();
      const close = (answer: UserAnswer) => {
        withdrawn.removeEventListener("abort", withdraw);
        suspended.delete(id);
        this.#open.delete(open);
        resolve(answer);
      };
      const withdraw = () => {
        // The client can't return to this call now, so the run must keep a write's result for a repeat.
        if (suspended.has(id)) this.#cancellation.abort();
        close(CANCEL);
      };
      const open = { id, question, close };
      withdrawn.addEventListener("abort", withdraw);
      this.#open.add(open);
      this.#onQuestion();
    });
  }

  /** This revision has no error for pages that must be visited first. It asks for the visits, and the client repeats. */
  async #finish(result: object): Promise<object> {
    const urls = Object.fromEntries(this.#relay.urlsRequiredBy(result).map((url, index) => [`url_${index}`, url]));
    const urlKeys = Object.keys(urls);
    return urlKeys.length ? this.#show(urls, { urlKeys }) : result;
  }

  #show(questions: Record<string, Question>, state: JsonObject): Promise<object> {
    const forms = Object.entries(questions).map(([key, question]) => {
      const { elicitationId: _, ...params } = paramsOf(question);
      return [key, params];
    });
    return askInResult(this.#round, Object.fromEntries(forms), state);
  }
}

function keyOf({ key = "question" }: Question): string {
  return key;
}
