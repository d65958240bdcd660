import { createHmac, hkdfSync } from "node:crypto";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { modelEndpoint } from "../support/model-endpoint.js";
import { hasPostgres } from "../support/postgres.js";
import { connectAgent, sandbox } from "../support/sandbox.js";
import { parseLines } from "./program.js";
import { installProject, KEY, LONG_NOTE, PASSWORD, readStored, restoreLedger } from "./setting.js";

for (const [store, { digest, tokens, steps }] of Object.entries(readStored("ledgers.json"))) {
  describe.skipIf(store === "postgres" && !hasPostgres)(`a ledger of the first release, on ${store}`, () => {
    const cleanUps = [];
    const onFinished = (cleanUp) => cleanUps.unshift(cleanUp);
    let box: ReturnType<typeof sandbox>;
    let model: Awaited<ReturnType<typeof modelEndpoint>>;
    let url: string;

    beforeAll(async () => {
      box = sandbox({ onFinished });
      model = await modelEndpoint(() => ({ output: { urgent: false } }));
      onFinished(model.close);
      box.write("gate", "");
      Object.assign(box.env, installProject(box.folder, model.url), {
        PAWL_LEDGER: await restoreLedger(store, box.folder, onFinished),
      });
      const started = await box.pawl("daemon", "start", "shop.yaml", "--port", "0", "--tools", "dynamic", "--json");
      expect(started).toMatchObject({ code: 0 });
      onFinished(() => box.pawl("daemon", "stop"));
      url = JSON.parse(started.stdout).url;
    });
    afterAll(async () => {
      for (const cleanUp of cleanUps) await cleanUp();
    });

    function request(path, body, { token } = tokens.operator) {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      return fetch(`${url}/api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    }
    const api = async (path, body) => (await request(path, body)).json();
    const show = (run) => api(`runs/${run}`);
    const becomes = (run, facts) => expect.poll(() => show(run)).toMatchObject(facts);
    const approve = async (run) => api(`approvals/${(await show(run)).approvals[0].id}/approve`, {});
    const sentWith = (name, value) =>
      box
        .sent()
        .map((sent) => sent.arguments)
        .filter((args) => args[name] === value);

    async function connect({ token }) {
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      const agent = await connectAgent(new StreamableHTTPClientTransport(new URL(`${url}/mcp/shop`), { requestInit }));
      onFinished(agent.close);
      return agent;
    }
    const agentOf = async (run) => connect(await api("tokens", { role: "agent", run }));

    test("is searchable, with a run's owner as the caller", async () => {
      const { id } = await show("waiting");
      const query = new URLSearchParams({ text: "waiting 20", tool: "up.pay", workflow: "shop", caller: "local" });
      expect((await api(`search?${query}`)).calls).toMatchObject([
        { run: id, tool: "refund", outcome: "running", code: "approval_pending", caller: { id: "local" } },
      ]);
    });

    test("opens whole: every event is exported as it was signed", async () => {
      expect(await api("verify")).toMatchObject({ verdict: "intact" });
      const key = Buffer.from(hkdfSync("sha256", KEY, "pawl", "sign", 32));
      for (const [name, count] of Object.entries(steps)) {
        const lines = parseLines(await (await request(`runs/${name}/export`)).text()).slice(0, count);
        expect(lines, name).toHaveLength(count);
        expect(lines[0].data.digest).toBe(digest);
        for (const { previous, run, step, version, type, time, actor, data, hash } of lines) {
          // Its hash also covers an encrypted copy, which is not exported.
          if (name === "secret" && type === "vars_set") continue;
          const columns = ["event", previous, run, step, version, type, Date.parse(time), actor, null];
          const signed = JSON.stringify(columns) + JSON.stringify(data);
          expect(createHmac("sha256", key).update(signed).digest("hex"), `${name}, step ${step}`).toBe(hash);
        }
        expect(await api(`runs/${name}/steps/${count}`)).toMatchObject({ step: count, vars: { customer: name } });
      }
    });

    test("its tokens give what they gave", async () => {
      const statusFor = async (token) => (await request("runs", undefined, token)).status;
      expect(await Promise.all([tokens.operator, tokens.agent, tokens.revoked].map(statusFor))).toEqual([
        200, 403, 401,
      ]);
      expect(await (await connect(tokens.agent)).call("identify", { name: "new" })).toMatchObject({
        state: ["serving"],
      });
    });

    test("a run that is half way goes on, with its calls still counted", async () => {
      const agent = await connect(tokens.pinned);
      expect((await agent.call("double", { n: 2 })).raw.structuredContent).toEqual({ doubled: 4 });
      expect(await agent.call("credit", { amount: 2 })).toMatchObject({ outcome: "success" });
      expect(await agent.call("credit", { amount: 3 })).toMatchObject({ outcome: "refused" });
      expect(sentWith("account", "half-way")).toEqual([{ account: "half-way", amount: 2 }]);
      expect(await show("finished")).toMatchObject({ status: "succeeded", state: ["done"] });
    });

    test("approvals stand: open, given, denied and expired", async () => {
      const refund = async (run, amount) => (await agentOf(run)).call("refund", { amount });
      expect(await show("waiting")).toMatchObject({
        status: "waiting",
        approvals: [{ tool: "refund", message: "Refund 20?", arguments: { account: "waiting", amount: 20 } }],
      });
      await approve("waiting");
      expect(await refund("waiting", 20)).toMatchObject({ outcome: "success", status: "succeeded" });
      expect(await refund("approved", 21)).toMatchObject({ outcome: "success", status: "succeeded" });
      expect(await refund("denied", 22)).toMatchObject({
        outcome: "refused",
        text: expect.stringContaining("Too much."),
      });
      expect(sentWith("account", "denied")).toEqual([]);
      expect(await show("expired")).toMatchObject({ status: "active", approvals: [] });
    });

    test("a step that waits for approval, a handoff and an overdue timer go on", async () => {
      await approve("waiting-step");
      await api("runs/handoff/act", { tool: "settle" });
      for (const run of ["waiting-step", "handoff", "overdue"]) await becomes(run, { status: "succeeded" });
      expect(sentWith("close", "waiting-step")).toHaveLength(1);
    });

    test.for([
      ["in-doubt", { crash: true }],
      ["killed-write", { hang: true, item: "lamp" }],
    ])("the write of %s is in doubt until it is resolved, and is never sent again", async ([run, args]) => {
      await becomes(run, { status: "in_doubt", doubts: [{ use: "up.write", arguments: args }] });
      expect((await (await agentOf("expired")).call("write", args)).outcome).not.toBe("success");
      expect(await api(`runs/${run}/resolve`, { done: true })).toMatchObject({ run: { status: "succeeded" } });
      expect(box.sent().map((sent) => sent.arguments)).not.toContainEqual(args);
    });

    test("a batch that was killed sends only the items that it had not sent", async () => {
      await becomes("killed-batch", { status: "in_doubt", doubts: [{ arguments: { parcel: "second" } }] });
      await api("runs/killed-batch/resolve", { done: true });
      await becomes("killed-batch", { status: "succeeded", vars: { parcels: ["success", "success", "success"] } });
      expect(box.sent().flatMap((sent) => sent.arguments.parcel ?? [])).toEqual(["third"]);
    });

    test("minions that were killed redo only the unfinished item", async () => {
      await becomes("killed-minion", { status: "succeeded", vars: { verdicts: [true, false] } });
      expect(model.requests.map(({ task }) => task)).toEqual([expect.stringContaining("second")]);
    });

    test("a frozen run stays so until it is resumed", async () => {
      expect(await show("frozen")).toMatchObject({ status: "frozen", frozen: expect.stringContaining("Checking.") });
      await api("runs/frozen/resume", {});
      expect(await (await agentOf("frozen")).call("order", { item: "desk" })).toMatchObject({ status: "succeeded" });
    });

    test("a run that is stored in patches is read, added to and rolled back", async () => {
      await (await agentOf("patched")).call("note", { text: "fourth" });
      expect((await show("patched")).vars.notes).toEqual([LONG_NOTE, "second", "third", "fourth"]);
      const { events } = await api("runs/patched/events");
      const { step } = events.find(({ vars }) => vars?.notes?.at(-1) === "second");
      expect((await api("runs/patched/rollback", { to: step })).run.vars.notes).toEqual([LONG_NOTE, "second"]);
    });

    test("a secret is shown masked, and sent whole", async () => {
      expect((await show("secret")).vars.password).toMatch(/^\[redacted:/);
      await (await agentOf("secret")).call("sign_in");
      expect(sentWith("password", PASSWORD)).toHaveLength(1);
      expect(await (await request("runs/secret/export")).text()).not.toContain(PASSWORD);
    });

    test("a rollback sends the undos that were saved, newest first", async () => {
      expect(await api("runs/undoable/rollback", { to: 1, writes: "undo" })).toMatchObject({
        outcome: "success",
        run: { state: ["greeting"], vars: { customer: "" } },
      });
      expect(box.sent().flatMap((sent) => sent.arguments.take_back ?? [])).toEqual([4, 3]);
    });

    test("a write whose answer nobody heard is handed over, and not sent again", async () => {
      const { raw } = await (await agentOf("uncollected")).call("write", { wait_for: "gate" });
      expect(raw.structuredContent).toEqual({ wait_for: "gate" });
      expect(sentWith("wait_for", "gate")).toEqual([]);
    });

    test("afterwards the history verifies, and no run took the file for an edited one", async () => {
      expect(await api("verify")).toMatchObject({ verdict: "intact" });
      for (const name of Object.keys(steps)) {
        const { events } = await api(`runs/${name}/events`);
        expect(
          events.map(({ type }) => type),
          name,
        ).not.toContain("workflow_changed");
      }
    });
  });
}
