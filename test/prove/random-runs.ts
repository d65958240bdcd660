import { advance, begin, concreteEvaluator, createGate, liveMinions, offer, wakeAt } from "../../src/states/index.js";
import { dice } from "../support/random-workflows.js";

/** The schemas here take any object, and to compile them anew for each run would be most of its time. */
const evaluator = { ...concreteEvaluator, problems: () => [] };

const AMOUNTS = [10, 10, 50, 51, 70, 99.5, 100, 101, "10"];

/**
 * Plays one random run on the real gate: a model, minions, tools, people, time and crashes. It gives all that happened in order:
 * `{event}` for each event, `{sent, job, run, now}` for each call that goes out, `{answer, job}` for each answer to
 * one, and `{settled: run}` after each input.
 */
export function driveRandomly(workflow, seed, length = 40) {
  const { below, chance, pick } = dice(seed);
  const tool = (name) => [
    name,
    { name, inputSchema: { type: "object" }, annotations: chance(40) ? { readOnlyHint: true } : {} },
  ];
  const catalog = new Map([["s", { tools: new Map(["pay", "check", "change", "note", "peek", "other"].map(tool)) }]]);
  const history = [];
  let [run, now, waiting, calls] = [undefined, 0, [], []];

  /** Another run of the conversation sets the marks: never, late or early. */
  const conversationMarks = () => (chance([0, 5, 25, 100][seed % 4]) ? [...workflow.marks] : undefined);

  const take = (step, canSend = true) => {
    let told = 0;
    const tell = (events) => {
      history.push(...events.slice(told).map((event) => ({ event })));
      told = events.length;
    };
    const onEffect = (effect, soFar) => {
      if (effect.type !== "send" && effect.type !== "look_up") return;
      tell(soFar.events);
      waiting.push(effect);
      for (const sent of effect.requests ?? [effect.request]) history.push({ sent, effect, run: soFar.run, now });
    };
    const outcome = step(createGate(workflow, { catalog, evaluator, canSend, conversationMarks, onEffect }));
    tell(outcome.events);
    run = outcome.run;
    history.push({ settled: run });
  };
  const give = (input, canSend) => take((gate) => advance({ gate, run, now }, input), canSend);

  const result = () => ({
    ok: chance(75),
    cap: pick(AMOUNTS),
    list: Array.from({ length: below(5) }, () => pick(AMOUNTS)),
  });
  const randomAnswer = () => {
    if (chance(80))
      return {
        kind: "result",
        result: { content: [], structuredContent: chance(92) ? result() : {}, isError: chance(12) },
      };
    return {
      kind: pick(["lost", "unsent"]),
      code: pick(["unavailable", "unavailable", "cancelled"]),
      message: "No answer.",
    };
  };
  const answer = () => {
    const [effect] = waiting.splice(below(waiting.length), 1);
    const { job, index, requests } = effect;
    if (requests)
      return give({
        type: "looked_up",
        job,
        answers: requests.map((request) => ({ ...request, answer: randomAnswer() })),
      });
    const given = randomAnswer();
    history.push({ answer: given, effect });
    give({ type: "answer", job, index, answer: given });
  };
  const call = (id) => {
    const asOperator = chance(10);
    const minion = !asOperator && chance(90) ? pick(liveMinions(workflow, run))?.id : undefined;
    const audience = minion ? { minion } : asOperator ? "operator" : "model";
    const offered = offer({ gate: createGate(workflow, { catalog }), run, now }, audience);
    const { name, inputSchema } = pick(offered) ?? { name: "none", inputSchema: {} };
    const fresh = {
      tool: name,
      arguments: inputSchema.additionalProperties === false ? {} : { amount: pick(AMOUNTS) },
      asOperator,
      minion,
    };
    calls.push(calls.length && chance(30) ? pick(calls.slice(-3)) : fresh);
    give({ type: "call", id, actor: "test", ...calls.at(-1) }, chance(95));
  };
  const hearMinion = (minion) => {
    const answer = { text: "Done.", calls: [], inputTokens: 1, outputTokens: 1, durationMs: 0 };
    const words = [
      { type: "minion_ready" },
      { type: "minion_answered", answer },
      { type: "minion_answered", answer },
      { type: "minion_failed", message: "No model.", isLasting: chance(30) },
    ];
    give({ ...pick(words), minion });
  };

  take((gate) => begin(gate, { id: "run", conversation: "chat", now, actor: "test" }));
  for (let turn = 0; turn < length && (!run.ended || waiting.length); turn++) {
    const pending = run.approvals.find(({ status, expiresAt }) => status === "pending" && expiresAt > now);
    const isInDoubt = run.jobs.some(({ sends }) => sends?.some(({ status }) => status === "in_doubt"));
    const isOverdue = (wakeAt(workflow, run) ?? Infinity) <= now;
    const minions = liveMinions(workflow, run);
    if (waiting.length && chance(65)) answer();
    else if (minions.length && chance(20)) hearMinion(pick(minions).id);
    else if (isOverdue && chance(80)) give({ type: "tick" });
    else if (isInDoubt && chance(60)) give({ type: "resolve", done: chance(50), result: result(), actor: "test" });
    else if (pending && !isOverdue && chance(70))
      give({ type: "decide", approval: pending.id, approve: chance(85), actor: "test" }, chance(70));
    else if (run.frozen === "test") give({ type: "resume", actor: "test" });
    else if (chance(10)) now += pick([5, 11, 61]) * 60_000;
    else if (waiting.length && chance(12)) {
      waiting = [];
      give({ type: "orphaned" });
    } else if (chance(4) && !run.ended && !run.frozen) give({ type: "freeze", reason: "test", actor: "test" });
    else call(`call-${turn}`);
  }
  return history;
}
