import { objectOf } from "../../../common/json.js";
import type { Workflow } from "../../../workflow/index.js";
import type { Episode, RecordedCall } from "../episode.js";
import { Follower } from "../follow.js";
import { showsMask } from "../unknowns.js";
import { type Conversation, type LoggedCall, parseArguments, textIn } from "./conversation.js";
import { answerIn } from "./results.js";
import { CALL, START, STATUS, ToolNames } from "./tool-names.js";

interface Run {
  readonly startedAt: number;
  readonly goal: string | undefined;
  readonly entries: RecordedCall[];
}

/** Turns the conversations of a log into episodes for one workflow. */
export class LogEpisodes {
  readonly #workflow: Workflow;
  readonly #names: ToolNames;
  readonly #follower: Follower;

  constructor(workflow: Workflow) {
    this.#workflow = workflow;
    this.#names = new ToolNames(workflow);
    this.#follower = new Follower(workflow);
  }

  /** One episode, or one for each run that the model started. Calls without a time happen at `now`. */
  of(conversation: Conversation, now: number): Episode[] {
    const { id, calls, leftOut, startedAt = now, isTranscript, prompt } = conversation;
    // The first words of a transcript are mostly the client's own.
    let run: Run = { startedAt, goal: isTranscript ? undefined : prompt, entries: [] };
    const runs: Run[] = [];
    // A sub-agent's calls are read after those of its session.
    for (const call of calls.toSorted((a, b) => (a.time ?? startedAt) - (b.time ?? startedAt))) {
      const { time = startedAt, result } = call;
      const route = this.#routeOf(call);
      if (route.tool === START && !result?.isError) {
        if (run.entries.length) runs.push(run);
        run = { startedAt: time, goal: textIn(objectOf(route.arguments).goal), entries: [] };
      } else if (route.tool !== START && route.tool !== STATUS) {
        const answered = result && answerIn(result, this.#workflow);
        run.entries.push({ type: "call", number: run.entries.length, time, ...route, ...answered });
      }
    }
    const hasMasks = calls.some((call) => showsMask(call.arguments) || showsMask(call.result?.content));
    return [...runs, run].map((one, index) =>
      this.#follower.follow({ ...one, id: index ? `${id}#${index + 1}` : id, leftOut: index ? 0 : leftOut, hasMasks }),
    );
  }

  #routeOf(call: LoggedCall): Pick<RecordedCall, "tool" | "use" | "arguments"> {
    const named = this.#names.resolve(call);
    if (named.tool !== CALL) return { ...named, arguments: call.arguments };
    const { tool, arguments: args } = objectOf(call.arguments);
    const name = textIn(tool) ?? "";
    return { ...this.#names.resolve({ name, server: "" }), arguments: parseArguments(args) };
  }
}
