import { Cancellation, type Signal } from "../../common/cancellation.js";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { type Caller, isLogLevel, type Question, type UserAnswer } from "../caller.js";
import type { OutgoingCall, Surroundings } from "../source.js";
import { readQuestion } from "./read-question.js";

/** Node's `fetch` gives up on a stream that is silent for five minutes, which would put a write in doubt. */
const LONGEST_QUESTION_MS = 270_000;
/** A server may ignore a cancellation, so for this long a question may still be about the cancelled request. */
const LINGER_MS = 30_000;
const MOST_OPEN_URLS = 100;

export type Origin = Partial<Pick<OutgoingCall, "caller" | "pauseTimeout">>;

/** A request that the server is working on. */
export interface Work extends Origin {
  readonly ended: Cancellation;
}

/** A stateless server asks in its answer to a request, and names each question. */
export interface About {
  readonly work: Work | undefined;
  readonly key: string;
}

/**
 * Passes what a server asks or says, on one connection, to the client that caused it. A message in a session does not
 * name the request that it is about, so its client is certain only if all the requests under way have the same one.
 */
export class Relay {
  readonly #server: string;
  readonly #surroundings: Surroundings;
  readonly #underWay = new Set<Work>();
  #cancelled: { caller: Caller | undefined; until: number }[] = [];
  /** What to do when the server reports that a page has served its purpose, by `elicitationId`. */
  readonly #openUrls = new Map<string, () => void>();
  /** The latest caller, while the connection has served no other client. */
  #onlyCaller: Caller | "none" | "several" = "none";

  constructor(server: string, surroundings: Surroundings) {
    this.#server = server;
    this.#surroundings = surroundings;
  }

  begin({ caller, pauseTimeout }: Origin): Work {
    const work = { caller, pauseTimeout, ended: new Cancellation() };
    this.#underWay.add(work);
    const only = this.#onlyCaller;
    this.#onlyCaller =
      caller && (only === "none" || (only !== "several" && only.client === caller.client)) ? caller : "several";
    return work;
  }

  end(work: Work, { isCancelled }: { isCancelled: boolean }): void {
    this.#underWay.delete(work);
    work.ended.abort();
    if (!isCancelled) return;
    const until = this.#surroundings.clock.now() + LINGER_MS;
    this.#cancelled = [...this.#lingering(), { caller: work.caller, until }];
  }

  /** Answers `elicitation/create`. */
  async elicit(params: JsonObject, withdrawn: Signal, about?: About): Promise<UserAnswer> {
    const read = readQuestion(this.#server, params);
    if (!read) return this.#decline("It is not a well-formed elicitation.");
    const question = { ...read, key: about?.key };
    const works = about ? [about.work ?? []].flat() : this.#worksOfOneCaller();
    if (!works.length) return this.#decline("It is not certain which client's call caused it.");
    for (const { caller } of works) {
      const answer = caller?.modes.includes(question.mode) && this.#ask(question, caller, works, withdrawn);
      if (answer) return answer;
    }
    return this.#decline("No client that can show it is waiting for the call.");
  }

  /** A request has failed with the error that names pages for the user to visit. */
  requireUrls({ caller }: Work, data: Json): void {
    const listed = isJsonObject(data) && Array.isArray(data.elicitations) ? data.elicitations : [];
    const questions = listed.map((one) => readQuestion(this.#server, one)).filter((one) => one?.mode === "url");
    if (!caller?.modes.includes("url") || !questions.length) return;
    for (const { elicitationId } of questions) this.#expectCompletion(elicitationId, caller);
    caller.tell({ type: "urls_required", questions });
  }

  complete({ elicitationId }: JsonObject): void {
    if (typeof elicitationId !== "string") return;
    this.#openUrls.get(elicitationId)?.();
    this.#openUrls.delete(elicitationId);
  }

  log(entry: JsonObject): void {
    const { level } = entry;
    if (!isLogLevel(level) || nestsDeeperThan(entry, LIMITS.resultDepth)) return;
    const caller = this.#worksOfOneCaller()[0]?.caller ?? this.#onlyCaller;
    if (typeof caller === "object") caller.tell({ type: "log", entry: { ...entry, level } });
  }

  /** The requests under way, or none unless they all come from one client in one run. */
  #worksOfOneCaller(): Work[] {
    const works = [...this.#underWay];
    const first = works[0]?.caller;
    const isSame = ({ caller }: Origin) => caller?.client === first?.client && caller?.run === first?.run;
    return first && works.every(isSame) && this.#lingering().every(isSame) ? works : [];
  }

  #lingering() {
    const now = this.#surroundings.clock.now();
    return this.#cancelled.filter(({ until }) => until > now);
  }

  #ask(question: Question, caller: Caller, works: Work[], withdrawn: Signal): Promise<UserAnswer> | undefined {
    if (caller.until.some(({ aborted }) => aborted)) return undefined;
    const over = this.#waitForUser(works, [withdrawn, ...caller.until]);
    if (question.mode === "url") this.#expectCompletion(question.elicitationId, caller, over);
    const asked = caller.ask(question, over);
    if (!asked) over.abort();
    return asked?.then((answer) => {
      // To accept a URL is only to open it. The server may go on waiting while the user is on that page.
      if (question.mode === "form" || answer.action !== "accept") over.abort();
      return answer;
    });
  }

  /** Stops the requests' timeouts until the result aborts. It does so by itself once the wait has lost its point. */
  #waitForUser(works: Work[], until: Signal[]): Cancellation {
    const over = new Cancellation();
    const end = () => over.abort();
    const endWithLast = () => works.every(({ ended }) => ended.aborted) && end();
    const resumes = works.map(({ pauseTimeout }) => pauseTimeout?.());
    const stopTimer = this.#surroundings.clock.after(LONGEST_QUESTION_MS, end);
    for (const { ended } of works) ended.addEventListener("abort", endWithLast);
    for (const signal of until) signal.addEventListener("abort", end);
    over.addEventListener("abort", () => {
      stopTimer();
      for (const signal of until) signal.removeEventListener("abort", end);
      for (const resume of resumes) resume?.();
    });
    return over;
  }

  #expectCompletion(elicitationId: string, caller: Caller, wait?: Cancellation): void {
    this.#openUrls.set(elicitationId, () => {
      caller.tell({ type: "url_completed", elicitationId });
      wait?.abort();
    });
    const [oldest = elicitationId] = this.#openUrls.keys();
    if (this.#openUrls.size > MOST_OPEN_URLS) this.#openUrls.delete(oldest);
  }

  #decline(reason: string): UserAnswer {
    this.#surroundings.logger.warn(`A question of server "${this.#server}" was declined. ${reason}`);
    return { action: "decline" };
  }
}
