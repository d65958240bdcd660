import { describe, expect, onTestFinished, test } from "vitest";
import { anonymous } from "../../src/common/identity.js";
import { createOperatorApi } from "../../src/operator/index.js";
import { OPEN, serve } from "../operator/desk.js";
import { hasTmux, openTui } from "./tmux.js";

const paying = (approval = {}) => ({
  states: {
    open: { tools: { pay: { use: "up.write", input: OPEN, approval: { by: "operator", wait: "0s", ...approval } } } },
  },
});

async function openDesk(definition, options) {
  const desk = await serve(definition, options);
  const ask = async (amount) => (await desk.agent.call("pay", { amount })).approval;
  return { ...desk, ask, tui: await openTui(desk) };
}

describe.skipIf(!hasTmux)("when someone else acts at the same time", () => {
  test("a closed approval keeps its row and the cursor, and says what became of it", async () => {
    const { tui, ask, operator } = await openDesk(paying());
    const [small, large] = [await ask(5), await ask(99_999)];
    await tui.shows(/amount: 5\n.*amount: 99999/);
    await tui.press("Tab");
    await tui.shows(/❯ job +approval +pay.*amount: 5\n/);

    await operator.deny(small, "Paid already.");
    await tui.shows(/❯ job +closed +pay +Denied by operator:test\.\n +job +approval +pay.*99999/);
    await tui.press("a");
    await tui.shows(/"amount": 5\n[\s\S]*no longer waits\. Denied by operator:test\. Reason: Paid already\./);
    await tui.press("y");
    await tui.shows("Already denied by operator:test. Your approval did not apply.");
    await tui.press("q", "Escape");
    await tui.shows(/Waiting for you.*\n +job +approval +pay.*99999/);
    expect(await operator.approvals()).toMatchObject([{ id: large }]);
  });

  test("a denial that comes too late says so and keeps its reason, of which no letter is a command", async () => {
    const { tui, ask, operator, events } = await openDesk(paying());
    const id = await ask(5);
    await tui.shows(/job +approval/);
    await tui.type("dToo much");
    await tui.shows("Enter deny");
    await operator.approve(id);
    await tui.press("Enter");
    await tui.shows(/Already approved by operator:test\. Your denial did not apply\.\n Deny pay ❯ Too much/);

    await tui.press("Escape");
    await tui.shows("Esc back");
    await tui.type("qdq f\r");
    await tui.shows(/Your denial did not apply\.\n Deny pay ❯ q f/);
    expect(await events("frozen")).toEqual([]);
  });

  test("repeated keys send one request, and a stream of them decides nothing", async () => {
    const { tui, ask, operator, events } = await openDesk(paying());
    const [first, second] = [await ask(1), await ask(2)];
    await tui.shows("amount: 2");
    await tui.press("a");
    await tui.shows("y approve");
    await tui.type("yyyyy");
    await tui.shows("Approved pay for job.");
    // tmux spaces the keys itself, so that they keep coming for longer than it takes to see a page.
    await tui.tmux(...Array(16).fill(["send-keys", "a", "y", ";", "run-shell", "-d", "0.05", ";"]).flat());
    await tui.shows(/"amount": 2[\s\S]*y approve/);
    expect(await events("approval_decided")).toMatchObject([{ approval: first }]);
    expect(await operator.approvals()).toMatchObject([{ id: second }]);

    await tui.type("qf\r\r\r");
    await tui.shows("Froze job.");
    await tui.shows(/job +frozen/);
    await tui.type("r\r\r\r");
    await tui.shows("Resumed job.");
    expect([(await events("frozen")).length, (await events("resumed")).length]).toEqual([1, 1]);
  });

  test("a resume ends only the freeze that was read", async () => {
    const { tui, operator } = await openDesk(paying());
    await operator.freeze("job", "Checking.");
    await tui.shows(/job +frozen +Checking\./);
    await tui.press("r");
    await tui.shows("Resume job ❯");
    await operator.resume("job");
    await operator.freeze("job", "Fraud.");
    await tui.press("Enter");
    await tui.shows("Already resumed by operator:test.");
    expect(await operator.run("job")).toMatchObject({ frozen: "Fraud." });
  });

  test("who has signed so far is kept current, in the list and on the page", async () => {
    const { tui, ask, ledger } = await openDesk(paying({ count: 2 }));
    const api = createOperatorApi({ ledger });
    onTestFinished(() => api.close());
    const id = await ask(5);
    const signAs = (person) => {
      const identity = { ...anonymous(person), name: person, person };
      const request = new Request(`http://localhost/api/approvals/${id}/approve`, { method: "POST" });
      return api.fetch(request, { actor: `operator:${person}`, identity, role: "approver" });
    };
    await tui.shows(/approval +pay.*2 people; so far nobody/);
    await tui.press("a");
    await tui.shows(`pawl approve ${id} --token TOKEN`);
    await signAs("ada");
    expect(await tui.shows(/Asked of +2 people; so far ada/)).not.toContain("y approve");
    await signAs("grace");
    await tui.shows("Approved by grace.");
  });
});

describe.skipIf(!hasTmux)("what waits in the terminal view", () => {
  test("a write in doubt is settled as done only with the result that is read", async () => {
    const book = { use: "up.write", input: OPEN, set: { ticket: "${{ result.id }}" } };
    const { tui, agent, operator, events } = await openDesk({
      vars: { ticket: 0 },
      states: { open: { tools: { book } } },
    });
    await agent.call("book", { crash: true });
    await tui.shows(/job +in doubt +book/);
    await tui.press("Tab", "Enter", "y");
    await tui.shows(/reads result\.id[\s\S]*Enter settle/);
    await tui.press("Enter");
    await tui.shows("Not settled: it needs the result.");
    await tui.type('{"no": 7}\r');
    await tui.shows("Nothing was settled, because the workflow can't go on with this result.");
    await tui.press("C-u");
    await tui.type('{"id": 7\r');
    await tui.shows("That is not JSON.");
    await tui.type("}\r\r");
    await tui.shows("Settled book for job as done.");
    expect(await operator.run("job")).toMatchObject({ status: "active", vars: { ticket: 7 } });

    await agent.call("book", { crash: true, again: true });
    await tui.shows(/job +in doubt +book/);
    await tui.press("Down", "Enter", "y", '{"id":8}');
    await tui.shows("Enter settle");
    await operator.resolve("job", { done: false });
    await tui.press("Enter");
    await tui.shows(/Already settled as not done by operator:test\.[\s\S]*❯ \{"id":8\}/);
    expect(await events("resolved")).toHaveLength(2);
  });

  test("a handoff says why, and an error in its prompt names no flag", async () => {
    const help = { description: "Get help.", input: OPEN, goto: "stuck" };
    const stuck = { kind: "handoff", instructions: "Ring the customer." };
    const { tui, agent } = await openDesk({ states: { open: { tools: { help } }, stuck } });
    await agent.call("help", { why: "card declined" });
    await tui.shows(/handoff +in stuck.*Ring the customer\./);
    await tui.press("Tab", "Enter");
    await tui.shows(/Instructions\n +Ring the customer\.[\s\S]*call that led here[\s\S]*"why": "card declined"/);
    await tui.press("r", "Enter");
    expect(await tui.shows("not frozen")).not.toContain("--");
    await tui.press("open", "Enter");
    await tui.shows(/Nothing\.[\s\S]*State +open[\s\S]*Resumed job\./);
  });
});
