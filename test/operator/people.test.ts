import { userInfo } from "node:os";
import { expect, test } from "vitest";
import { readJsonLines } from "../support/sandbox.js";
import { OPEN, serve } from "./desk.js";

const ME = `operator:${userInfo().username}`;

const paying = (approval, more = {}) => ({
  ...more,
  states: {
    open: {
      tools: {
        pay: { use: "up.pay", with: { account: "acme" }, approval },
        leave: { description: "Leave.", goto: "gone" },
      },
    },
    gone: { tools: { back: { description: "Back.", goto: "open" } } },
  },
});

test("a call that waits goes through when it is approved, and the ledger says by whom", async () => {
  const { agent, pawl, json, nextApproval, events, sentArguments } = await serve(paying({ by: "operator" }), {
    ownProcess: true,
  });
  const answer = agent.call("pay", { amount: 5 });
  const id = await nextApproval();

  const [listed] = await json("approvals");
  expect(listed).toMatchObject({ id, tool: "pay", arguments: { account: "acme", amount: 5 } });
  expect(sentArguments()).toEqual([]);

  expect(await pawl("approve", id)).toMatchObject({ code: 0, stdout: expect.stringContaining("Approved pay.") });
  expect(await answer).toMatchObject({ outcome: "success", run: listed.run });
  expect(sentArguments()).toEqual([{ account: "acme", amount: 5 }]);
  expect(await events("approval_decided")).toMatchObject([{ actor: ME, decision: "approved" }]);
  expect(await pawl("approve", id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Already approved by ${ME}. Your approval did not apply.`),
  });
});

test("an approval covers one call with the same arguments, in the same visit", async () => {
  const { agent, pawl, operator, sentArguments } = await serve(paying({ by: "operator", wait: "0s" }));
  const first = await agent.call("pay", { amount: 5 });
  expect(first).toMatchObject({ outcome: "running", code: "approval_pending", status: "waiting" });
  expect(first.text.match(/A person must decide/g)).toHaveLength(1);
  expect((await agent.call("pawl_status")).text).toContain("A person must decide");
  expect(first.text).not.toContain("pawl approve");
  await operator.approve(first.approval);

  const other = await agent.call("pay", { amount: 500 });
  expect(other.text).toContain(`Approval ${first.approval} is for other arguments`);
  expect((await pawl("deny", other.approval, "--reason", "Too much.")).code).toBe(0);
  expect(await agent.call("pay", { amount: 500 })).toMatchObject({
    code: "denied",
    text: expect.stringMatching(/Too much\./),
  });
  await expect(operator.approve(other.approval)).rejects.toThrow(`Already denied by ${ME}.`);

  expect((await agent.call("pay", { amount: 5 })).outcome).toBe("success");
  const again = await agent.call("pay", { amount: 5 });
  expect(again.code).toBe("approval_pending");
  await agent.call("leave");
  await expect(operator.approve(again.approval)).rejects.toThrow("Already withdrawn");
  expect(sentArguments()).toEqual([{ account: "acme", amount: 5 }]);

  // Enough closed approvals for the run to forget the first.
  for (let round = 0; round < 34; round++) {
    for (const [tool, args] of [["back"], ["pay", { amount: 1 }], ["leave"]]) await agent.call(tool, args);
  }
  await expect(operator.approve(first.approval)).rejects.toThrow("Already approved by operator:test.");
  for (const id of [`${first.approval}000`, "nonsense", "-1"]) {
    await expect(operator.approve(id)).rejects.toMatchObject({ status: 404, code: "unknown_approval" });
  }
});

test("an approval expires though no process serves the run, and that ends a wait", async () => {
  const rule = { by: "operator", wait: "0s", expires: "1s" };
  const { agent, json, operator, sent } = await serve(paying(rule));
  const { approval } = await agent.call("pay", { amount: 5 });
  await agent.close();

  expect(await json("wait", "job")).toMatchObject({ status: "active", approvals: [] });
  await expect(operator.approve(approval)).rejects.toThrow("Already expired. Your approval did not apply.");
  expect(await operator.approvals()).toEqual([]);
  expect(sent()).toEqual([]);
});

test("an approved step is left to the process that serves the run, and a denied one fails", async () => {
  const { agent, connect, pawl, operator, nextApproval, sentArguments } = await serve({
    states: {
      deploy: {
        steps: [{ use: "up.write", with: { to: "prod" }, approval: { by: "operator" } }],
        next: "live",
        on_error: "stopped",
      },
      live: { tools: { again: { description: "Again.", goto: "deploy" } } },
      stopped: { final: "failure" },
    },
  });
  const id = await nextApproval();
  await agent.close();
  expect((await pawl("approve", id)).stdout).toContain("left to whichever process serves the run");
  expect(sentArguments()).toEqual([]);

  const next = await connect();
  expect(await next.call("pawl_status")).toMatchObject({ state: ["live"] });
  await next.call("again");
  await operator.approve(await nextApproval());
  await expect.poll(() => next.names()).toContain("again");
  await next.call("again");
  expect((await operator.deny(await nextApproval())).run).toMatchObject({ status: "failed", workDue: false });
  expect(sentArguments()).toEqual([{ to: "prod" }, { to: "prod" }]);
});

test("the user decides through their client, and an operator decides what they leave open", async () => {
  const answers = ["accept", "decline", "cancel"];
  const questions = [];
  const onElicit = ({ message }) => ({ action: answers[questions.push(message) - 1] });
  const { agent, operator, nextApproval, events } = await serve(paying({ by: "user" }), { onElicit });

  expect((await agent.call("pay", { amount: 1 })).outcome).toBe("success");
  expect(questions[0]).toContain('"account": "acme"');
  expect((await agent.call("pay", { amount: 2 })).code).toBe("denied");
  const left = agent.call("pay", { amount: 3 });
  await expect.poll(() => questions.length).toBe(3);
  await operator.approve(await nextApproval());
  expect((await left).outcome).toBe("success");
  const deciders = (await events("approval_decided")).map(({ actor }) => actor);
  expect(deciders).toEqual(["user:test-client", "user:test-client", "operator:test"]);
});

test("a client that can't ask its user falls back to the operator, who is notified", async () => {
  const notify = { use: "up.write", with: { about: "${{ result }}" } };
  const { agent, operator, sentArguments } = await serve(paying({ by: "user", wait: "0s" }, { notify }));
  const { run, approval } = await agent.call("pay", { amount: 1 });
  const call = { tool: "pay", arguments: { account: "acme", amount: 1 }, message: null };
  const link = expect.stringContaining(`/approvals/${approval}`);
  await expect.poll(sentArguments).toEqual([{ about: { run, reason: "approval", approval, ...call, link } }]);
  await operator.approve(approval);
  expect((await agent.call("pay", { amount: 1 })).outcome).toBe("success");
});

test("a handoff waits until a person acts, and the hooks then hear of the move", async () => {
  const { agent, pawl, path, operator, events } = await serve(
    (box) => ({
      module: box.write(
        "hooks.mjs",
        `import { appendFileSync } from "node:fs";
       const note = ({ state, success }) =>
         appendFileSync(${JSON.stringify(box.path("hooks.jsonl"))}, JSON.stringify({ state, success }) + "\\n");
       export { note as onEnter, note as onExit };`,
      ),
      vars: { note: "" },
      states: {
        escalated: {
          kind: "handoff",
          tools: {
            close: {
              by: "operator",
              description: "Close the case.",
              input: { type: "object", properties: { note: { type: "string" } }, required: ["note"] },
              look_up: { facts: { use: "up.echo", with: { note: "${{ args.note }}" } } },
              require: [{ that: "facts.note != ''", else: "Say why." }],
              set: { note: "${{ args.note }}" },
            },
            hand_back: { by: "operator", description: "Back to the agent.", when: "vars.note != ''", goto: "working" },
          },
        },
        working: { allow: ["up.echo"] },
      },
    }),
    { ownProcess: true },
  );
  expect(await agent.call("close", { note: "x" })).toMatchObject({ code: "not_offered", status: "waiting" });
  expect((await operator.inbox()).handoffs).toMatchObject([
    { runName: "job", state: "escalated", tools: [{ name: "close", inputSchema: { required: ["note"] } }] },
  ]);
  expect((await pawl("wait", "job", "--timeout", "1ms")).code).toBe(3);
  expect(await operator.act("job", "hand_back")).toMatchObject({
    code: "not_offered",
    message: expect.stringMatching(/when is false/),
  });

  expect(await pawl("act", "job", "close", '{"note": ""}')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Say why\./),
  });
  expect((await pawl("act", "job", "close", "-", { input: '{"note": "Rang them."}' })).code).toBe(0);
  const waiting = pawl("wait", "job");
  expect((await pawl("act", "job", "hand_back")).stdout).toContain("job: active, in working");
  expect((await waiting).code).toBe(0);

  await expect
    .poll(() => readJsonLines(path("hooks.jsonl")))
    .toEqual([{ state: "escalated" }, { state: "escalated", success: true }, { state: "working" }]);
  expect(await agent.names()).toContain("echo");
  expect(await events("vars_set")).toMatchObject([{ actor: ME, vars: { note: "Rang them." } }]);
});

test("the approver sees all of the arguments, and escapes in them are only text", async () => {
  const approval = { by: "operator", wait: "0s", message: "${{ args.note }}" };
  const { agent, pawl } = await serve({
    states: { open: { tools: { write: { use: "up.write", input: OPEN, approval } } } },
  });
  const note = "\u001b[2J\u009b1A\u202eevil\nTool  harmless";
  const body = `${"x".repeat(1 << 20)}the end`;
  await agent.call("write", { note, body });
  await agent.call(note, { body: "y".repeat(1000) });

  const outputs = await Promise.all([["approvals"], ["log", "job"], ["export", "job"]].map((args) => pawl(...args)));
  for (const { stdout } of outputs) {
    expect(stdout).toContain("\\u001b[2J\\u009b1A\\u202eevil\\nTool  harmless");
    expect(stdout).not.toMatch(/[^\n\P{Cc}]|\p{Cf}|^Tool {2}harmless/mu);
  }
  expect(outputs[0].stdout).toContain(`"body": "${body}"`);
  // Only what the ledger has kept whole can be read with --json.
  expect(outputs[1].stdout).toMatch(/\[cut by Pawl from 1,048,\d{3} bytes\] \{"note":.*x…/);
  expect(outputs[1].stdout).toMatch(/y… \[\d+ more; see --json\]/);
});
