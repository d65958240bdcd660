import { describe, expect, it } from "vitest";
import { served } from "../support/in-process.js";
import { sandbox } from "../support/sandbox.js";
import { eventsOf, revisionOf } from "./support.js";

const asking = (name, approval = {}, calls = "local.write") => ({ name, calls, approval: { wait: "0s", ...approval } });
const open = { allow: ["local.*"] };
const approve = async (agent, { approval }) => expect((await agent.box.pawl("approve", approval)).code).toBe(0);
const asked = async (agent) => (await eventsOf(agent)).filter(({ type }) => type === "approval_requested");

describe("a rule's approval", () => {
  it("is one with an identical approval, and is asked for beside any other", async () => {
    const agent = await served({
      rules: [asking("same"), asking("same_again", { when: "args.amount > 1" }), asking("other", { message: "Sure?" })],
      states: { open: { tools: { pay: { use: "local.write", approval: { wait: "0s" } } } } },
    });
    await approve(agent, await agent.call("pay", { amount: 5 }));
    const second = await agent.call("pay", { amount: 5 });
    expect([second.code, agent.sent]).toEqual(["approval_pending", []]);
    expect(second.text).toContain("is not the only one");
    await approve(agent, second);
    expect((await agent.call("pay", { amount: 5 })).outcome).toBe("success");
    expect((await asked(agent)).map(({ rule }) => rule)).toEqual([undefined, "other"]);
    expect((await agent.call("pay", { amount: 5 })).code).toBe("approval_pending");
  });

  it("releases only the allowed tool that it was given for, outlasts an edit, and names its rule in a denial", async () => {
    const box = sandbox();
    const rules = [asking("all", {}, "*.*")];
    const first = await served({ rules, states: { open } }, { box, run: "job" });
    await approve(first, await first.call("read", { id: 1 }));
    const write = await first.call("write", { id: 1 });
    await box.pawl("deny", write.approval);
    await first.close();

    const agent = await served({ rules, description: "Edited.", states: { open } }, { box, run: "job" });
    expect((await agent.call("write", { id: 1 })).code).toBe("denied");
    expect((await agent.call("read", { id: 1 })).outcome).toBe("success");
    expect((await eventsOf(agent)).find(({ code }) => code === "denied").rule).toBe("all");
  });

  it("holds a batch of steps until the user and an operator have both agreed", async () => {
    const step = { use: "local.write", each: { in: [1, 2] }, with: { amount: "${{ item }}" } };
    const agent = await served({
      rules: [asking("user", { by: "user" }), asking("large", { when: "args.amount > 1" })],
      states: { paying: { steps: [step], next: "done" }, done: { final: "success" } },
    });
    await approve(agent, await agent.status());
    const second = await agent.status();
    expect([second.status, agent.sent]).toEqual(["waiting", []]);
    await approve(agent, second);
    await expect.poll(async () => (await agent.status()).status).toBe("succeeded");
    expect((await asked(agent)).map(({ by }) => by)).toEqual(["user", "operator"]);
    expect(agent.sent).toHaveLength(2);
  });

  it("costs a read no turn and no revision unless it is asked for, and nor does a mark that is set", async () => {
    const agent = await served({
      rules: [
        asking("secret", { when: "has(args.secret)" }, "local.read"),
        { name: "taint", effect: "read", mark: "m" },
      ],
      states: { open },
    });
    const write = agent.call("write", { hold: "write" });
    await expect.poll(() => agent.sent.length).toBe(1);
    expect((await agent.call("read")).outcome).toBe("success");
    const { run } = await agent.call("read");
    const before = await revisionOf(agent, run);
    expect((await agent.call("read")).outcome).toBe("success");
    expect(await revisionOf(agent, run)).toBe(before);
    expect((await agent.call("read", { secret: 1 })).code).toBe("approval_pending");
    agent.release("write");
    expect((await write).outcome).toBe("success");
  });
});
