import type { JsonObject } from "../common/json.js";
import { advance, begin, createGate, type Job, type Reply, textReply } from "../states/index.js";
import type { Caller } from "../tools/index.js";
import type { CallOptions } from "./call-options.js";
import { recordAnswer } from "./caller.js";
import type { Context } from "./context.js";
import type { Call } from "./messages.js";
import { newCallId } from "./records.js";
import type { StartRequest } from "./start.js";

export type WithoutRunOptions = Pick<StartRequest, "goal" | "vars"> & CallOptions;

const NEEDS_RUN = textReply("refused", "unknown_run", "This can be had only within a run.");

/**
 * Makes a plain read for a caller that has no run. The gate judges it on a run as it would begin, which is then thrown
 * away, so a read that would leave a trace in its run is refused. The call is recorded without a run.
 */
export async function readWithoutRun(
  context: Context,
  call: Call,
  { goal, vars, ...options }: WithoutRunOptions,
): Promise<Reply> {
  await context.listUpstreams({ tool: call.tool });
  const { workflow, catalog, clock, toolbox, ledger, redactor } = context;
  const gate = createGate(workflow, { catalog });
  const { run } = begin(gate, { id: "", now: clock.now(), actor: call.actor, identity: call.identity, goal, vars });
  let change = advance({ gate, run, now: clock.now() }, { ...call, type: "call", id: newCallId() });

  const send = change.effects.find((effect) => effect.type === "send");
  // Only a run's commit can spend of a quota.
  if (send?.job.detached && !change.quotaChanges?.length && toolbox) {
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
  };
  const data = { workflow: workflow.name, ...(reply && recorded ? recorded.data : refused) } as JsonObject;
  await ledger.recordWithoutRun([{ type: "call", time: clock.now(), actor: call.actor, data }], redactor);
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
