import fc from "fast-check";
import { expect, test } from "vitest";
import { PawlError } from "../../src/common/errors.js";
import {
  advance,
  begin,
  brief,
  createGate,
  hasWorkDue,
  isInDoubt,
  liveMinions,
  textResult,
} from "../../src/states/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { fannedOut, withModel } from "./rig.js";

const CONCURRENCY = 2;
const tools = {
  hidden_save: { use: "up.write", with: { item: "${{ item }}" } },
  hidden_pay: { use: "up.write", with: { paid: "${{ item }}" }, max_calls: 1, approval: { by: "operator" } },
};
const states = { work: fannedOut(["a", "b", "c"], { each: { concurrency: CONCURRENCY }, tools }) };
const servers = { up: { command: "unused" } };
const workflow = defineWorkflow({
  pawl: 1,
  name: "test",
  initial: "work",
  ...withModel({ url: "http://127.0.0.1/v1" }, { servers, states }),
});
const catalog = new Map([["up", { tools: new Map([["write", { name: "write", inputSchema: { type: "object" } }]]) }]]);
const gate = createGate(workflow, { catalog, canSend: true });
const actor = "test";

const calling =
  (tool, args = {}) =>
  ({ minion, id }) => ({ type: "call", id, tool, arguments: args, minion, actor });

/** Each makes an input from what is at hand, which may be a minion that has long ended. */
const MOVES = {
  save: calling("hidden_save"),
  pay: calling("hidden_pay"),
  submit: calling("submit", { answer: 1 }),
  misfit: calling("submit"),
  giveUp: ({ minion }) => ({ type: "minion_failed", minion, message: "Down." }),
  answer: ({ sends }) =>
    sends.length > 0 && { ...sends.shift(), type: "answer", answer: { kind: "result", result: textResult("ok") } },
  approve: ({ run }) => ({ type: "decide", approval: run.approvals.at(-1)?.id, approve: true, actor }),
  crash: ({ sends }) => sends.splice(0) && { type: "orphaned" },
  resolve: () => ({ type: "resolve", done: true, actor }),
  freeze: () => ({ type: "freeze", actor }),
  resume: () => ({ type: "resume", actor }),
};
const LIKELY = ["save", "save", "pay", "pay", "answer", "answer", "answer", "approve", "resume", "resolve"];
const move = fc.tuple(fc.constantFrom(...Object.keys(MOVES), ...LIKELY), fc.nat(2), fc.nat(20_000));

function unlessRefused(moment, input) {
  try {
    return advance(moment, input);
  } catch (error) {
    if (error instanceof PawlError) return { run: moment.run, events: [], effects: [] };
    throw error;
  }
}

test("whatever happens, minions stay within bounds, out of the client's sight, and repeat no forerunner's write", () => {
  let handedBack = 0;
  const property = fc.property(fc.array(move, { minLength: 30, maxLength: 60 }), (moves) => {
    let now = 0;
    let { run, events } = begin(gate, { id: "run", now, actor });
    const sends = [];
    const writers = new Map();
    const ofType = (type) => events.filter((event) => event.type === type).map(({ data }) => data.minion);

    for (const [step, [name, back, delayMs]] of moves.entries()) {
      now += delayMs;
      const input = MOVES[name]({
        run,
        sends,
        id: `call-${step}`,
        minion: ofType("minion_started").at(-1 - back) ?? "none",
      });
      if (!input) continue;
      const next = unlessRefused({ gate, run, now }, input);
      ({ run } = next);
      events = [...events, ...next.events];

      for (const send of next.effects.filter(({ type }) => type === "send")) {
        const key = JSON.stringify(send.request.arguments);
        expect(writers.get(key)).toBeOneOf(key.includes("paid") ? [undefined] : [undefined, send.job.minion]);
        writers.set(key, send.job.minion);
        sends.push(send);
      }
      const live = liveMinions(workflow, run).map(({ id }) => id);
      const mayWork = !run.ended && run.frozen === undefined && !isInDoubt(run);
      expect(live.length).toBeLessThanOrEqual(mayWork ? CONCURRENCY : 0);
      expect([...live, ...ofType("minion_ended")].sort()).toEqual(ofType("minion_started").sort());
      expect(hasWorkDue(workflow, run)).toBe(false);
      expect(JSON.stringify(brief({ gate, run, now }))).not.toMatch(/hidden|submit/);
    }
    handedBack += ofType("handed_over").length;
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect(handedBack).toBeGreaterThan(0);
});
