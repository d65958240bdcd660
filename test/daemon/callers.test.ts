import { afterAll, describe, expect, test } from "vitest";
import { defineWorkflow } from "../../src/workflow/index.js";
import { bearer, callStateless, startDaemon } from "./rig.js";

const TWO_OF_FINANCE = { from: ["finance"], count: 2, wait: "0s" };
const DESK = {
  notify: { use: "up.echo", with: { notice: "${{ result }}" } },
  states: {
    open: {
      tools: {
        whoami: { use: "up.echo", effect: "read", with: { caller: "${{ caller }}" } },
        refund: { use: "up.write", approval: { ...TWO_OF_FINANCE, message: "Refund with ${{ args.note }}?" } },
        sue: { use: "up.write", approval: { from: ["legal"], wait: "0s" } },
        tip: { use: "up.write", approval: { wait: "0s" } },
        ask: { use: "up.write", approval: { by: "user", wait: "0s" } },
      },
    },
  },
};

const daemon = await startDaemon(afterAll, { definition: DESK });
const tokenOf = async (name, role, ...groups) => (await daemon.token({ name, role, groups })).token;
const [ada, bob] = await Promise.all(["ada", "bob"].map((name) => tokenOf(name, "approver", "finance")));
const cleo = await tokenOf("cleo", "agent");

async function api(token, path, body) {
  const init = { headers: bearer(token), ...(body && { method: "POST", body: JSON.stringify(body) }) };
  const response = await fetch(`${daemon.url}/api/${path}`, init);
  return { status: response.status, body: await response.json() };
}

/** A call by cleo, in a run of its own, that waits for approval. */
async function pending(tool, args = {}) {
  const agent = await daemon.agent({ token: cleo });
  const again = () => agent.call(tool, { note: "n", ...args });
  const { approval, run } = await again();
  return { approval, run, again, decide: (token, verb = "approve") => api(token, `approvals/${approval}/${verb}`, {}) };
}

describe("a token", () => {
  test("that is pinned to another caller's run comes with a warning", async () => {
    const create = (claim) => daemon.pawl("token", "create", "--role", "agent", "--run", "shared", "--claim", claim);
    await create("customer=1");
    expect((await create("customer=1")).stderr).not.toContain("Warning");
    expect((await create("customer=2")).stderr).toMatch(/^Warning: this run is also that of t\w+, t\w+, with another/);
  });

  test("gives expressions its name, groups and claims, in both eras, and every event names it", async () => {
    const flags = ["--name", "dora", "--group", "a", "--group", "b", "--claim", "query=x=1", "--expires", "1h"];
    const { id, token } = await daemon.json("token", "create", "--role", "agent", ...flags);
    const caller = { id, name: "dora", groups: ["a", "b"], claims: { query: "x=1" } };
    const agent = await daemon.agent({ token });
    const { run, text } = await agent.call("whoami");
    expect(JSON.parse(text)).toMatchObject({ caller });
    const { revision } = await daemon.ledger.head(run);
    const { result } = await callStateless(daemon, "pawl_call", { run, tool: "whoami" }, { token });
    expect(JSON.parse(result.content[0].text)).toMatchObject({ caller });
    expect((await daemon.ledger.head(run)).revision).toBe(revision);

    await api(await tokenOf("olga", "operator"), `runs/${run}/freeze`, {});
    const { events } = (await api(daemon.operatorToken, `runs/${run}/events`)).body;
    expect(events.map((event) => event.caller.name)).toEqual(["dora", "dora", "dora", "olga"]);
    expect(events[1]).toMatchObject({ actor: "client:test-client", caller: { id } });
    const listed = (await api(daemon.operatorToken, "tokens")).body.find((one) => one.id === id);
    expect(Date.parse(listed.expiresAt) - Date.parse(listed.createdAt)).toBe(3_600_000);
  });

  test("stops when it expires, and so does its stream", async () => {
    const { token } = await daemon.token({ role: "operator", expiresAt: Date.now() + 1500 });
    const stream = await fetch(`${daemon.url}/api/stream`, { headers: bearer(token) });
    await expect(stream.text()).rejects.toThrow("terminated");
    expect(await api(token, "runs")).toMatchObject({
      status: 401,
      body: { error: { message: "The token has expired." } },
    });
  });

  test.each([{ name: "ada " }, { name: "a\u200bda" }, { groups: [""] }, { expires: "soon" }, { expires: "0s" }])(
    "is not made with %j",
    async (more) => expect((await api(daemon.operatorToken, "tokens", { role: "agent", ...more })).status).toBe(400),
  );

  test("that shares a run is named in its events, and leaves `caller` the owner", async () => {
    const [first, second] = await Promise.all(["one", "two"].map((name) => daemon.token({ name, run: "shared" })));
    await (await daemon.agent(first)).call("whoami");
    const guest = await daemon.agent(second);
    const { run, text } = await guest.call("whoami");
    expect(JSON.parse(text).caller.name).toBe("one");
    expect((await daemon.events(run, "call")).map(({ data }) => data.caller.name)).toEqual(["one", "two"]);
    const { approval } = await guest.call("refund", { note: "n" });
    for (const name of ["one", "two"]) {
      expect((await api(await tokenOf(name, "operator", "finance"), `approvals/${approval}/approve`, {})).status).toBe(
        409,
      );
    }
  });
});

describe("an approval with from and count", () => {
  test("takes two different people of the group, and nobody else", async () => {
    const { approval, run, again, decide } = await pending("refund", { amount: 1 });
    expect((await decide(ada)).body).toEqual({ outcome: "success", message: "Approved refund. It waits for 1 more." });
    for (const [token, words] of [
      [ada, "Already signed by you."],
      [await tokenOf("ada", "operator", "finance"), "Already signed by you."],
      [await tokenOf("cleo", "approver", "finance"), "other than its caller"],
      [await tokenOf("cleo", "operator", "finance"), "other than its caller"],
      [await tokenOf("olga", "operator", "legal"), "someone of finance"],
      [await tokenOf(undefined, "approver", "finance"), "a named person"],
    ]) {
      const message = expect.stringContaining(words);
      expect(await decide(token)).toMatchObject({ status: 409, body: { error: { message } } });
    }
    expect(await daemon.pawl("approve", approval)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("local socket"),
    });
    expect(await again()).toMatchObject({ code: "approval_pending", approval });

    const env = { PAWL_URL: daemon.url, PAWL_TOKEN: bob, PAWL_HOME: daemon.path("elsewhere") };
    expect((await daemon.pawl("approvals", approval, { env })).stdout).toContain("2 people of finance; so far ada");
    expect(await daemon.pawl("approve", approval, { env })).toMatchObject({ code: 0, stdout: "Approved refund.\n" });
    expect(await again()).toMatchObject({ outcome: "success" });
    expect(await daemon.events(run, "approval_decided")).toMatchObject([{ data: { person: "bob" } }]);
  });

  test("is denied by one no, also after a yes", async () => {
    const { approval, again, decide } = await pending("refund", { amount: 2 });
    await decide(ada);
    expect((await daemon.pawl("deny", approval, "--token", bob, "--reason", "Too much.")).code).toBe(0);
    expect(await again()).toMatchObject({ code: "denied", text: expect.stringContaining("Too much.") });
  });

  test("tells notify the tool, the masked arguments, the message and a link", async () => {
    const password = ["open", "sesame", "42"].join("-");
    const { approval, run } = await pending("refund", { password, note: password });
    const notice = () => daemon.sent().find((call) => call.arguments.notice?.run === run)?.arguments.notice;
    const mask = expect.stringMatching(/^\[redacted:/);
    await expect.poll(notice).toEqual({
      run,
      reason: "approval",
      approval,
      tool: "refund",
      arguments: { password: mask, note: mask },
      message: expect.stringMatching(/^Refund with \[redacted:/),
      link: `${daemon.url}/approvals/${approval}`,
    });
  });
});

test("an approver has the approvals that are addressed to them, and nothing else", async () => {
  const [refund, sue, tip, ask] = await Promise.all(["refund", "sue", "tip", "ask"].map((tool) => pending(tool)));
  const seenBy = async (token) => {
    const ids = (await api(token, "approvals")).body.map(({ id }) => id);
    return [refund, sue, tip, ask].map(({ approval }) => ids.includes(approval));
  };
  expect(await seenBy(ada)).toEqual([true, false, true, false]);
  expect(await seenBy(await tokenOf("cleo", "approver", "finance"))).toEqual([false, false, false, false]);
  for (const { decide } of [sue, ask])
    expect([(await decide(ada)).status, (await decide(ada, "deny")).status]).toEqual([404, 404]);
  expect((await tip.decide(ada)).status).toBe(200);

  const { run, approval } = refund;
  await api(daemon.operatorToken, `runs/${sue.run}/freeze`, {});
  expect((await api(ada, "inbox")).body.frozen).toEqual([]);
  for (const [path, body] of [
    ...["runs", "events", "stream", "tokens", "verify", "search", "quotas", "workflow-names", "../metrics"].map(
      (one) => [one],
    ),
    ...["", "/test", "/test/quotas", "/test/refusals"].map((one) => [`overviews${one}`]),
    ...["", "/events", "/now", "/fates", "/refusal", "/diagram", "/checkpoints/1", "/rollbacks/1"].map((one) => [
      `runs/${run}${one}`,
    ]),
    ...[`runs/${run}/cancel`, `approvals/${approval}/reveal`, "tokens", "goals", "prune", "../mcp/test"].map((one) => [
      one,
      {},
    ]),
  ]) {
    expect([path, (await api(ada, path, body)).status]).toEqual([path, 403]);
  }
});

test.each([
  [{ approval: { by: "user", count: 2 } }, "can't go with by: user"],
  [{ approval: { from: [] } }, "from"],
  [{ when: "'a' in caller.group" }, 'caller has no field "group"'],
  [{ when: "caller.id == 1", look_up: { caller: { use: "up.echo" } } }, "caller has no value here"],
])("a tool with %j is a mistake", (tool, words) => {
  const file = { pawl: 1, name: "test", servers: { up: { command: "unused" } }, tools: { tool } };
  expect(() => defineWorkflow(file)).toThrow(words);
});

test("an edit that asks for more people voids an approval that fewer gave", async () => {
  const { run, again, decide } = await pending("tip");
  await decide(ada);
  daemon.workflow({
    states: { open: { tools: { ...DESK.states.open.tools, tip: { use: "up.write", approval: TWO_OF_FINANCE } } } },
  });
  const agent = await daemon.agent();
  await expect
    .poll(() => agent.call("tip").then(({ run }) => api(daemon.operatorToken, `runs/${run}`)))
    .toMatchObject({ body: { approvals: [{ count: 2 }] } });
  expect(await again()).toMatchObject({ code: "approval_pending" });
  expect(await daemon.events(run, "approval_closed")).toMatchObject([{ data: { status: "stale" } }]);
});

test("a sign-in with a token has its role, and ends when it is revoked", async () => {
  const { id, token } = await daemon.token({ name: "eve", role: "approver" });
  const { url } = await daemon.json("web", "--token", token);
  const cookie = (await fetch(url, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
  const statuses = () =>
    Promise.all(
      ["approvals", "runs"].map(
        async (path) => (await fetch(`${daemon.url}/api/${path}`, { headers: { cookie } })).status,
      ),
    );
  expect(await statuses()).toEqual([200, 403]);
  await daemon.ledger.revokeToken(id);
  expect(await statuses()).toEqual([401, 401]);
});
