import { LOCAL } from "../common/identity.js";
import type { JsonObject } from "../common/json.js";
import { advance, begin, createGate, type Job, nameOf, type Reply, ruleId, textReply } from "../states/index.js";
import type { Caller } from "../tools/index.js";
import type { CallOptions } from "./call-options.js";
import { recordAnswer } from "./caller.js";
import type { Context } from "./context.js";
import { readMarks } from "./conversations.js";
import type { Call } from "./messages.js";
import { newCallId } from "./records.js";
import type { StartRequest } from "./start.js";

export type WithoutRunOptions = Pick<StartRequest, "goal" | "vars"> & CallOptions;

const NEEDS_RUN = textReply("refused", "unknown_run", "This can be had only within a run.");

/**
 * Makes a plain read for a caller that has no run. The gate judges it on a run as it would begin, which is then thrown
 * away, and the call is recorded without a run. Resolves to undefined, with nothing sent, when the read must leave a trace
 * in a run: a mark, an approval or a spend. One that would change a run in any other way is refused.
 */
export async function readWithoutRun(
  context: Context,
  call: Call,
  { goal, vars, ...options }: WithoutRunOptions,
): Promise<Reply | undefined> {
  await context.listUpstreams(call.tool);
  const { workflow, catalog, clock, toolbox, ledger, redactor } = context;
  const { actor, identity, conversation } = call;
  const gate = createGate(workflow, { catalog, conversationMarks: await readMarks(context, {}, conversation) });
  const { run } = begin(gate, { id: "", now: clock.now(), actor, identity, conversation, goal, vars });
  let change = advance({ gate, run, now: clock.now() }, { ...call, type: "call", id: newCallId() });
  // Only a run's commit can spend of a quota. One that is only observed goes uncounted, since it must stop no call.
  const isObserved = (name: string) => workflow.observedRules.some((rule) => rule.name === name && rule.quota);
  const spends = change.quotaChanges?.some((one) => one.type !== "spend" || !isObserved(one.rule));
  if (spends || change.events.some(({ type }) => type === "marked" || type === "approval_requested")) return undefined;

  const send = change.effects.find((effect) => effect.type === "send");
  if (send?.job.detached && toolbox) {
    const { job, index, request } = send;
    const { signal, meta, onProgress } = options;
    const answer = await toolbox.send(request, { signal, meta, onProgress, caller: callerOf(context, job, options) });
    change = advance({ gate, run: change.run, now: clock.now() }, { type: "answer", job, index, answer });
  }

  const reply = change.effects.find((effect) => effect.type === "reply")?.reply;
  const recorded = change.events.find((event) => event.type === "call");
  const { outcome, code } = NEEDS_RUN;
  const refused = {
    origin: "caller",
    tool: call.tool,
    relayed: call.relayed,
    arguments: call.arguments,
    outcome,
    code,
    rule: ruleId({ name: "run" }),
    caller: nameOf(identity ?? LOCAL),
  };
  const data = { workflow: workflow.name, ...(reply && recorded ? recorded.data : refused) } as JsonObject;
  await ledger.recordWithoutRun([{ type: "call", time: clock.now(), actor, data }], redactor);
  return reply && recorded ? reply : NEEDS_RUN;
}

function callerOf(context: Context, job: Job, { client, relay, signal }: CallOptions): Caller | undefined {
  const { workflow, ledger, redactor, clock } = context;
  if (!client || !relay) return undefined;
  return {
    client,
    run: "",
    modes: relay.modes,
    logLevel: relay.logLevel,
    until: signal ? [signal] : [],
    async ask(question, withdrawn) {
      const answer = await relay.ask(question, withdrawn);
      return recordAnswer(context, job, question, answer, (asked) => {
        const data = { workflow: workflow.name, ...asked };
        return ledger.recordWithoutRun(
          [{ type: "server_question", time: clock.now(), actor: relay.user, data }],
          redactor,
        );
      });
    },
    tell: (notice) => relay.tell(notice.type === "log" ? redactor.mask(notice) : notice),
  };
}
