import { PawlError } from "../../common/errors.js";
import { type Job, type Request, sameJson } from "../../states/index.js";
import type { Answer, Workflow } from "../../workflow/index.js";
import { answerWith, type StandIn } from "../play.js";
import { type Answers, type CannedAnswer, ENDINGS, listOf, type Step } from "./format.js";

/** The upstreams during one step of a scenario. */
export class CannedTools implements StandIn {
  readonly sent: Request[] = [];
  readonly #workflow: Workflow;
  readonly #own: CannedAnswer | undefined;
  readonly #tables: readonly (Answers | undefined)[];

  /** `tables` are the answers around the step, nearest first. */
  constructor(workflow: Workflow, step: Step, tables: readonly (Answers | undefined)[]) {
    this.#workflow = workflow;
    this.#own = ENDINGS.some((key) => key in step) ? step : undefined;
    this.#tables = [step.answers, ...tables];
  }

  send(request: Request, job: Job): Answer {
    this.sent.push(request);
    const canned = (job.origin === "caller" ? this.#own : undefined) ?? this.#find(request);
    if (canned) return toAnswer(canned);
    if (needsResult(this.#workflow, job.call)) throw unanswered(request);
    return answerWith("Done.");
  }

  lookUp(request: Request): Answer {
    const canned = this.#find(request);
    if (!canned) throw unanswered(request);
    return toAnswer(canned);
  }

  #find({ use, arguments: sent }: Request): CannedAnswer | undefined {
    return this.#tables
      .flatMap((table) => listOf(table?.[use]))
      .find(({ arguments: wanted = {} }) =>
        Object.entries(wanted).every(([name, value]) => name in sent && sameJson(value, sent[name] ?? null)),
      );
  }
}

/** Whether anything that the workflow does after this call depends on what the tool returned. */
function needsResult({ calls }: Workflow, callId: string | undefined): boolean {
  const call = calls.get(callId ?? "");
  if (!call) return false;
  const { onSuccess, failedWhen, output, show, undo } = call;
  const templates = [...Object.values(onSuccess.set), ...Object.values(call.let), ...Object.values(undo?.with ?? {})];
  const expressions = [
    failedWhen,
    ...onSuccess.goto.map(({ when }) => when),
    ...[...templates, show].flatMap((template) => template?.expressions ?? []),
  ];
  return output !== undefined || expressions.some((expression) => expression?.reads.has("result"));
}

function toAnswer({ result = null, error, fault }: CannedAnswer): Answer {
  if (fault === "timeout") return { kind: "lost", code: fault, message: "The tool did not answer in time." };
  if (fault === "unavailable") return { kind: "unsent", code: fault, message: "The server can't be reached." };
  return error === undefined ? answerWith(result) : answerWith(error, { isError: true });
}

/** A made-up result could take the run to the expected place for the wrong reason. */
function unanswered({ use, arguments: args }: Request): PawlError {
  const message = `The workflow needs the result of ${use} ${JSON.stringify(args)}, and none is given.`;
  return new PawlError("invalid_input", message, { hint: `Add answers: { ${use}: { result: … } }.` });
}
