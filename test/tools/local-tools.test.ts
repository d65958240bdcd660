import { expect, test, vi } from "vitest";
import * as z from "zod";
import { LIMITS } from "../../src/common/limits.js";
import { defineTool } from "../../src/tools/index.js";
import { rig } from "./rig.js";

const openWith = (context, tool) => {
  const { open, clock } = rig(context);
  return { clock, ...open({}, { it: defineTool({ description: "A tool.", input: z.object({}), ...tool }) }) };
};
const text = (value) => [{ type: "text", text: value }];

test("a local tool is listed like a server's", async (context) => {
  const input = z.object({ n: z.number().describe("How many."), unit: z.string().default("kg") });
  const { listing } = openWith(context, { input, output: z.object({ ok: z.boolean() }), effect: "read", run() {} });
  const tool = (await listing("local")).tools.get("it");
  expect(tool).toMatchObject({
    inputSchema: { type: "object", properties: { n: { description: "How many." } }, required: ["n"] },
    outputSchema: { required: ["ok"] },
    annotations: { readOnlyHint: true },
  });
  expect(tool.outputSchema).not.toHaveProperty("$schema");
});

test.for([
  ["text", { content: text("text") }],
  [
    { at: new Date(0) },
    { content: text('{"at":"1970-01-01T00:00:00.000Z"}'), structuredContent: { at: new Date(0).toJSON() } },
  ],
  [[1, 2], { content: text("[1,2]") }],
  [null, { content: text("null") }],
  [undefined, { content: [] }],
])("returning %j makes a result", async ([value, result], context) => {
  expect(await openWith(context, { run: async () => value }).call("local.it")).toEqual({ kind: "result", result });
});

test("refinements are enforced before the tool runs, and a throw is an error result", async (context) => {
  const run = vi.fn(() => Promise.reject(new Error("Out of stock.")));
  const input = z.object({ n: z.number() }).refine(async ({ n }) => n % 2 === 0, "n must be even");
  const { call } = openWith(context, { input, run });
  expect((await call("local.it", { n: 1 })).result).toEqual({
    isError: true,
    content: text(expect.stringContaining("n must be even")),
  });
  expect(run).not.toHaveBeenCalled();
  expect((await call("local.it", { n: 2 })).result).toEqual({ isError: true, content: text("Out of stock.") });
  expect((await call("local.constructor")).kind).toBe("unsent");
  expect((await call("nowhere.it")).kind).toBe("unsent");
});

test("a write whose result can't be used is lost, where a read merely fails", async (context) => {
  const answer = (tool) => openWith(context, tool).call("local.it");
  const misfit = { output: z.object({ ok: z.boolean() }), run: () => ({ ok: 1 }) };
  expect(await answer(misfit)).toMatchObject({
    kind: "lost",
    message: expect.stringContaining('does not fit "output"'),
  });
  expect(await answer({ ...misfit, effect: "read" })).toMatchObject({ result: { isError: true } });
  expect((await answer({ run: () => 1n })).kind).toBe("lost");
  expect(await answer({ run: () => "é".repeat(LIMITS.resultBytes / 2 + 1) })).toMatchObject({ code: "too_large" });
});

test("a timeout aborts the tool, unless its late answer is wanted", async (context) => {
  const running = [];
  const run = (_, { signal }) => new Promise((finish) => running.push({ signal, finish }));
  const { call, clock } = openWith(context, { run });
  const onLateAnswer = vi.fn();
  const answers = [call("local.it"), call("local.it", {}, { onLateAnswer })];
  await expect.poll(() => running).toHaveLength(2);
  clock.advance(1000);
  expect(await Promise.all(answers)).toMatchObject(Array(2).fill({ kind: "lost", code: "timeout" }));
  expect(running.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  running[1].finish("done");
  await expect.poll(() => onLateAnswer.mock.calls).toEqual([[{ kind: "result", result: { content: text("done") } }]]);
});
