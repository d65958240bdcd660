import { expect, test, vi } from "vitest";
import { Cancellation } from "../../src/common/cancellation.js";
import { inProject } from "../support/sandbox.js";
import { rig } from "./rig.js";

const FORM = { message: "Who are you?", requestedSchema: { type: "object", properties: {} } };

function setUp(context) {
  const bench = rig(context);
  const toolbox = bench.open({ up: bench.node(inProject("test/tools/asking-server.js")) });
  const ask = async (caller, question = FORM) => {
    const { result } = await toolbox.call("up.ask", { questions: [question] }, { caller });
    return JSON.parse(result.content[0].text).answers[0].action;
  };
  const caller = { client: {}, run: "one", modes: ["form", "url"], until: [], ask: async () => ({ action: "accept" }) };
  return { ...bench, ...toolbox, ask, caller };
}

test("a question is declined while it may be about another's call, even a cancelled one", async (context) => {
  const { ask, call, calls, caller, clock, path } = setUp(context);
  const rivals = [
    [caller, "accept"],
    [{ ...caller, run: "two" }, "decline"],
    [{ ...caller, client: {} }, "decline"],
    [undefined, "decline"],
  ];
  for (const [rival, expected] of rivals) {
    const signal = new Cancellation();
    const before = calls().length;
    const held = call("up.ask", { wait_for: path("never") }, { caller: rival, signal });
    await expect.poll(calls).toHaveLength(before + 1);
    expect(await ask(caller)).toBe(expected);
    signal.abort();
    await held;
    expect(await ask(caller)).toBe(expected);
    clock.advance(30_000);
    expect(await ask(caller)).toBe("accept");
  }
  expect(await ask(undefined)).toBe("decline");
  expect(await ask({ ...caller, ask: () => undefined })).toBe("decline");
  expect(await ask(caller, { mode: "url", message: "Go.", url: "nowhere" })).toBe("decline");
});

test("a question that nobody answers is dismissed, and its call still gets a result", async (context) => {
  const { ask, caller, clock } = setUp(context);
  const silent = vi.fn(
    (_, withdrawn) =>
      new Promise((resolve) => withdrawn.addEventListener("abort", () => resolve({ action: "cancel" }))),
  );
  const action = ask({ ...caller, ask: silent });
  await expect.poll(() => silent).toHaveBeenCalled();
  clock.advance(270_000);
  expect(await action).toBe("cancel");
});
