import { test } from "vitest";
import { openApi } from "../operator/desk.js";
import { RUN, rig } from "./rig.js";

const pay = { use: "up.write", set: { paid: "${{ vars.paid + 1 }}" }, goto: "paid" };
const ORIGINAL = { vars: { paid: 0 }, states: { open: { tools: { pay } }, paid: {} } };
const WITH_MORE = {
  vars: { paid: 0, tip: 5 },
  states: {
    open: { tools: { pay } },
    paid: { tools: { tip: { use: "up.write", with: { paid: "${{ vars.paid }}", tip: "${{ vars.tip }}" } } } },
  },
};

test.concurrent("a run goes on under an edited file that fits, once the old file's write is recorded", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const old = await box.serve(box.workflow(ORIGINAL));
  const write = old.call("pay", box.gate());
  await box.hasSent(1);

  const edited = await box.serve(box.workflow(WITH_MORE));
  expect(await edited.call("pawl_status")).toMatchObject({ state: ["open"] });
  box.open();
  expect(await write).toMatchObject({ outcome: "success", state: ["paid"] });

  expect(await edited.call("tip")).toMatchObject({ outcome: "success" });
  expect(box.sent()[1].arguments).toEqual({ paid: 1, tip: 5 });
  expect((await box.events()).filter(({ type }) => type === "workflow_changed")).toHaveLength(1);
});

test.concurrent("an edit that adds a step of the same tool does not make a done step due again", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const step = (n, more) => ({ use: "up.write", with: { n }, ...more });
  const steps = [step(1), step(2, { approval: { wait: "1ms" } })];
  await box.pawl("call", box.workflow({ states: { open: { steps } } }), "pawl_status", "--run", RUN);
  const [{ id }] = await box.json("approvals");
  await box.pawl("approve", id);

  const edited = box.workflow({ states: { open: { steps: [step(0), ...steps] } } });
  const { stdout, stderr } = await box.pawl("call", edited, "pawl_status", "--run", RUN);
  expect(stdout + stderr).toContain("does not fit the edited workflow");
  expect(box.sent().map((call) => call.arguments)).toEqual([{ n: 1 }]);
});

test.concurrent("a field that an edit makes secret is masked in a large run, and so is its echo", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const vars = { iban: "", bulk: "x".repeat(5000), note: "" };
  const keep = (name) => ({ input: { properties: { text: {} } }, set: { [name]: "${{ args.text }}" } });
  const written = { vars, states: { open: { tools: { pay: keep("iban"), note: keep("note") } } } };
  await (await box.serve(box.workflow(written))).call("pay", { text: "account-4711" });

  const edited = await box.serve(box.workflow({ ...written, redact: { fields: ["iban"] } }));
  await edited.call("note", { text: "paid to account-4711" });
  expect((await box.events()).at(-1).vars.note).toMatch(/^paid to \[redacted:/);
  expect(JSON.stringify(await box.json("show", RUN))).not.toContain("account-4711");
});

test.concurrent("a run that does not fit an edited file is told what does not, and is left as it was", async (context) => {
  const { expect } = context;
  const box = rig(context);
  await box.pawl("call", box.workflow(ORIGINAL), "pay", "--run", RUN);
  const before = await box.events();

  const agent = await box.serve(box.workflow({ vars: { paid: "none" }, allow: ["up.write"], states: { open: {} } }));
  expect(await agent.names()).toEqual(["pawl_status"]);
  const { outcome, text } = await agent.call("write");
  expect(outcome).toBe("failure");
  expect(text).toContain("The state paid no longer exists.");
  expect(text).toContain("The variable paid has the type string, not number.");
  expect(text).toContain("An operator must see to this.");
  expect(await box.events()).toEqual(before);
  expect(box.sent()).toHaveLength(1);
});

test.concurrent("a variable that an edit added keeps the value that the run had, in past steps and a rollback", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const note = { input: { properties: {} }, set: { notes: "${{ vars.notes + 1 }}" } };
  const noteUnder = async (vars, more) => {
    const file = box.workflow({ vars: { notes: 0, ...vars }, states: { open: { tools: { note, ...more } } } });
    await box.pawl("call", file, "note", "--run", RUN);
    return (await box.events()).length;
  };
  const cheap = { cheap: { ...note, when: "vars.minimum < 20" } };
  const before = await noteUnder({});
  const between = await noteUnder({ minimum: 40 }, cheap);
  await noteUnder({ minimum: 10 }, cheap);

  const { operator } = await openApi(box.ledgerPath, {}, context);
  expect((await operator.runAt(RUN, before)).vars).toEqual({ notes: 1 });
  for (const step of [between, between + 1]) {
    const { vars, tools } = await operator.runAt(RUN, step);
    expect(vars).toEqual({ notes: 2, minimum: 40 });
    expect(tools.filter(({ hidden }) => !hidden).map(({ name }) => name)).toEqual(["note"]);
  }
  expect((await operator.rollback(RUN, { to: between })).run.vars).toEqual({ notes: 2, minimum: 40 });
});

const write = (n) => ({ steps: [{ use: "up.write", with: { n } }] });
const around = (name, inner = {}) => ({ initial: name, states: { [name]: inner } });
const regions = (left, right) => ({ both: { regions: { left: around(left), right: around(right, write(1)) } } });
const outer = (inner) => ({ outer: { ...write(1), ...around(inner) } });

test.concurrent.for([
  ["an outer state", { old: around("inner") }, { other: {}, renamed: around("inner") }, ["inner"]],
  ["an inner state", outer("old"), outer("renamed"), ["renamed"]],
  ["a state of one region", regions("old", "kept"), regions("renamed", "kept"), ["renamed", "kept"]],
])(
  "resume --to reaches %s that an edit renamed, and takes no step again",
  async ([, first, edited, state], context) => {
    const { expect } = context;
    const box = rig(context);
    const status = (file) => box.pawl("call", file, "pawl_status", "--run", RUN);
    await status(box.workflow({ states: first }));
    const sent = box.sent();
    const file = box.workflow({ states: edited });

    const { operator } = await openApi(box.ledgerPath, {}, context);
    expect(await operator.states(RUN)).toContain("renamed");
    await expect(operator.resume(RUN, "renamd")).rejects.toMatchObject({ hint: "Did you mean renamed?" });
    expect((await operator.resume(RUN, "renamed")).run).toMatchObject({ status: "active", state });
    expect((await status(file)).code).toBe(0);
    expect(box.sent()).toEqual(sent);
  },
);

test.concurrent.for([
  ["a removed variable", { vars: { paid: 0 }, states: { old: {} } }, { states: { renamed: {} } }, "no variable paid"],
  [
    "another region",
    { states: regions("old", "kept") },
    { states: regions("renamed", "lost") },
    "inside right have changed",
  ],
])("resume --to is refused while %s does not fit", async ([, first, edited, problem], context) => {
  const box = rig(context);
  await box.pawl("call", box.workflow(first), "pawl_status", "--run", RUN);
  const before = await box.events();
  box.workflow(edited);
  context.expect((await box.pawl("resume", RUN, "--to", "renamed")).stderr).toContain(problem);
  context.expect(await box.events()).toEqual(before);
});
