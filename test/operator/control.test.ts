import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OPEN, serve } from "./desk.js";

const BOOKING = {
  vars: { booked: [] },
  states: {
    planning: {
      tools: {
        book: {
          use: "up.write",
          input: OPEN,
          max_calls: 2,
          set: { booked: "${{ vars.booked + [result.what] }}" },
          undo: { use: "up.write", with: { cancel: "${{ args.what }}", fail: "${{ args.what == 'ship' }}" } },
        },
        email: { use: "up.write", input: OPEN },
        finish: { description: "Finish.", goto: "done" },
      },
    },
    review: { allow: ["up.echo"] },
    done: { final: "success" },
  },
};

/** Resolves once the process has gone, which is when its call is rejected. */
async function killOnceSent({ agent, sent }, count, call) {
  const lost = expect(call).rejects.toThrow("Connection closed");
  await expect.poll(sent).toHaveLength(count);
  process.kill(agent.pid, "SIGKILL");
  await lost;
}

test("freeze, resume and cancel reach a connected client as a changed list", async () => {
  const { agent, pawl, operator, sent } = await serve(BOOKING, { ownProcess: true });
  const heard = async (...command) => {
    const before = agent.listChanges;
    expect((await pawl(...command)).code).toBe(0);
    await expect.poll(() => agent.listChanges).toBeGreaterThan(before);
    return (await agent.names()).filter((name) => !name.startsWith("pawl_"));
  };

  expect(await heard("freeze", "job", "--reason", "Checking.")).toEqual([]);
  expect(await agent.call("book", { what: "car" })).toMatchObject({ code: "not_offered", status: "frozen" });
  expect((await operator.inbox()).frozen).toMatchObject([{ runName: "job", reason: "Checking." }]);
  expect(await heard("resume", "job")).toEqual(["book", "email", "finish"]);

  await expect(operator.resume("job")).rejects.toMatchObject({
    status: 409,
    message: expect.stringMatching(/^Already resumed by operator:\S+\. Your request did not apply\. .*not frozen/),
  });
  await expect(operator.resume("job", "reviw")).rejects.toMatchObject({ status: 400, hint: "Did you mean review?" });
  expect(await heard("resume", "job", "--to", "review")).toEqual(["echo"]);
  expect(await heard("cancel", "job")).toEqual([]);
  await expect(operator.freeze("job")).rejects.toThrow("its status is cancelled");
  expect(sent()).toEqual([]);
});

test("a rollback passes a write only by undoing it or by force, and only an undo gives it back", async () => {
  const { agent, pawl, json, operator, sentArguments } = await serve(BOOKING);
  await agent.call("book", { what: "car" });
  const { step } = await agent.call("book", { what: "room" });
  await agent.call("finish");
  expect((await operator.rollback("job", { to: step })).run).toMatchObject({ status: "active", state: ["planning"] });
  expect(await agent.names()).not.toContain("book");

  const refused = await pawl("rollback", "job", "--to", "1");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/write book \(step \d+\).*\n.*--undo/) });
  expect(await json("rollback", "job", "--to", "1", "--undo")).toMatchObject({ run: { vars: { booked: [] } } });
  expect(sentArguments().slice(2)).toMatchObject([{ cancel: "room" }, { cancel: "car" }]);

  expect(await agent.names()).toContain("book");
  await agent.call("book", { what: "bike" });
  await agent.call("book", { what: "tent" });
  expect(await json("rollback", "job", "--to", "1", "--force")).toMatchObject({ run: { vars: { booked: [] } } });
  expect((await agent.call("book", { what: "boat" })).code).toBe("not_offered");
  expect(sentArguments()).toHaveLength(6);
  await expect(operator.rollback("job", { to: 999 })).rejects.toThrow("The run has no step 999.");
});

test("an undo that fails leaves the run frozen, and says what was and was not undone", async () => {
  const { agent, pawl, file, operator, sent } = await serve(BOOKING);
  const { step } = await agent.call("email");
  await agent.call("book", { what: "ship" });
  await agent.call("book", { what: "car" });
  const undo = (to) => pawl("rollback", "job", "--to", `${to}`, "--undo");
  expect(await undo(1)).toMatchObject({ code: 1, stderr: expect.stringContaining("Not every write has an undo") });

  const source = readFileSync(file);
  rmSync(file);
  expect(await undo(step)).toMatchObject({ code: 2, stderr: expect.stringContaining("workflow.json") });
  expect(sent()).toHaveLength(3);
  writeFileSync(file, source);

  const failed = await undo(step);
  expect(failed.code).toBe(1);
  expect(failed.stdout).toMatch(/An undo failed.*Undone: book \(step \d+\)\. Not undone: book \(step \d+\)/);
  expect(await operator.run("job")).toMatchObject({ status: "frozen", vars: { booked: ["ship", "car"] } });
});

test("a write whose process was killed shows as in doubt, and --done applies its result", async () => {
  const { agent, pawl, json, operator, sent } = await serve(BOOKING, { ownProcess: true });
  await killOnceSent({ agent, sent }, 1, agent.call("book", { what: "car", hang: true }));

  expect(await json("runs")).toMatchObject([{ name: "job", status: "in_doubt" }]);
  expect((await operator.inbox()).doubts).toMatchObject([
    { tool: "book", use: "up.write", arguments: { what: "car" } },
  ]);
  await expect(operator.rollback("job", { to: 1, writes: "force" })).rejects.toThrow("is in doubt");
  expect((await pawl("resolve", "job")).code).toBe(2);
  const { run } = await json("resolve", "job", "--done", '{"what": "car"}');
  expect(run).toMatchObject({ status: "active", vars: { booked: ["car"] }, doubts: [] });
  await expect(operator.resolve("job", { done: true })).rejects.toThrow("No write of this run is in doubt.");
  expect(sent()).toHaveLength(1);
});

test("of several writes in doubt, each is settled by name", async () => {
  const each = { in: ["a", "b"] };
  const set = { outcomes: "${{ result.map(entry, entry.outcome) }}" };
  const { agent, pawl, operator, sent } = await serve(
    {
      vars: { outcomes: [] },
      states: {
        ready: { tools: { go: { description: "Go.", goto: "sending" } } },
        sending: { steps: [{ use: "up.write", each, with: { to: "${{ item }}", hang: true }, set }], next: "done" },
        done: { final: "success" },
      },
    },
    { ownProcess: true },
  );
  await killOnceSent({ agent, sent }, 2, agent.call("go"));
  const [first, second] = (await operator.run("job")).doubts;
  expect((await pawl("show", "job")).stdout).toContain(`--write ${second.id} --done`);
  await expect(operator.resolve("job", { done: true })).rejects.toMatchObject({
    hint: expect.stringContaining(first.id),
  });

  expect((await pawl("resolve", "job", "--write", second.id, "--not-done")).stdout).toContain("job: in_doubt");
  const { run } = await operator.resolve("job", { done: true });
  expect(run).toMatchObject({ status: "succeeded", vars: { outcomes: ["success", "failure"] } });
});

test("a value that is too large or too deep is refused, and not changed on the way", async () => {
  const { pawl, file, operator } = await serve(BOOKING);
  const deep = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
  const refusal = { code: 2, stderr: expect.stringMatching(/^error: .*nested too deeply.*\nhint: /) };
  expect(await pawl("act", "job", "finish", `{"a": ${deep}}`)).toMatchObject(refusal);
  const flood = await pawl("act", "job", "finish", "-", { input: Buffer.alloc(65 << 20, " ") });
  expect(flood).toMatchObject({ code: 2, stderr: expect.stringContaining("The input is too large.") });
  await expect(operator.act("job", "finish", { a: Infinity })).rejects.toThrow("A number is too large.");
  for (const value of [deep, "[1e999]"]) {
    expect(await pawl("call", file, "finish", "--run", "other", "--var", `booked=${value}`)).toMatchObject(refusal);
  }
});
