import { spawn } from "node:child_process";
import { createHmac, hkdfSync } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { PAWL, sandbox } from "../support/sandbox.js";
import { OPEN, openApi, serve } from "./desk.js";

const NOTES = {
  vars: { password: "" },
  states: {
    open: {
      allow: ["up.echo"],
      tools: {
        keep: { description: "Keep.", input: OPEN, set: { password: "${{ args.password }}" } },
        finish: { description: "Finish.", goto: "done" },
      },
    },
    done: { final: "success" },
  },
};
const jsonLines = (text) => text.trim().split("\n").map(JSON.parse);

test("a ledger that does not exist lists as empty, and is not created", async () => {
  const { pawl, json, path } = sandbox();
  expect(await json("runs")).toEqual([]);
  expect(await pawl("show", "job")).toMatchObject({ code: 1, stderr: expect.stringContaining("no ledger at") });
  expect((await pawl("verify")).code).toBe(2);
  expect(existsSync(path("home"))).toBe(false);
});

test("the log has every event in order, and a follower prints each once until the run is over", async () => {
  const { agent, env, pawl, json, ledger } = await serve(NOTES);
  for (let index = 0; index < 210; index++) await agent.call("echo", { index });
  const follower = spawn(process.execPath, [PAWL, "log", "job", "--follow", "--json"], { env });
  onTestFinished(() => void follower.kill());
  const closed = once(follower, "close");
  let followed = "";
  follower.stdout.on("data", (chunk) => {
    followed += chunk;
  });
  await expect.poll(() => followed).toContain('"index":209');
  const { run, step } = await agent.call("finish");
  expect(await closed).toEqual([0, null]);

  const events = await json("log", run.slice(0, 8));
  expect(events.map((event) => event.step)).toEqual(Array.from({ length: step }, (_, index) => index + 1));
  expect(jsonLines(followed)).toEqual(events);
  expect(events.slice(-3)).toMatchObject([
    { type: "call", tool: "finish", arguments: {}, outcome: "success", time: expect.stringMatching(/^\d{4}-.*Z$/) },
    { type: "transition", from: "open", to: "done" },
    { type: "run_ended", status: "succeeded", actor: "pawl" },
  ]);

  const refusal = { origin: "caller", tool: "echo", arguments: {}, outcome: "refused", code: "unknown_run" };
  const strays = [
    { type: "call", time: 0, actor: "agent", data: refusal },
    { type: "from_the_future", time: 0, actor: "pawl", data: { step: "x", news: 1 } },
  ];
  await ledger.recordWithoutRun(strays, { maskTogether: (values) => values.map((value) => ({ value, secrets: [] })) });
  expect((await pawl("log", "--no-run")).stdout.split("\n")).toEqual([
    expect.stringMatching(/^ {2}1 .* call +echo \{\} → refused \(unknown_run\) by agent$/),
    expect.stringMatching(/^ {2}2 .* from_the_future +\{"news":1\}$/),
    "",
  ]);
});

test("an export can be checked with the key alone, and verify finds an edit", async () => {
  const { agent, pawl, json, ledgerPath, operator } = await serve(NOTES);
  await agent.call("echo", { amount: 10 });
  await agent.call("finish");
  await agent.close();

  const lines = jsonLines((await pawl("export", "job")).stdout);
  expect(lines).toHaveLength(5);
  const key = Buffer.from(hkdfSync("sha256", readFileSync(`${ledgerPath}.key`, "utf8").trim(), "pawl", "sign", 32));
  for (const [index, line] of lines.entries()) {
    const { previous, run, step, version, type, time, actor, sealed = null, data } = line;
    const columns = JSON.stringify(["event", previous, run, step, version, type, Date.parse(time), actor, sealed]);
    expect(previous).toBe(lines[index - 1]?.hash ?? "");
    expect(line.hash).toBe(createHmac("sha256", key).update(columns).update(JSON.stringify(data)).digest("hex"));
  }

  expect(await json("ledger", "copy", ledgerPath, "copy.db")).toMatchObject({ runs: 1, events: 5 });
  new Database(ledgerPath).exec("UPDATE events SET data = replace(data, '10', '99') WHERE step = 2").close();
  expect(await pawl("verify", "job")).toMatchObject({ code: 1, stdout: expect.stringMatching(/ 2 +edited/) });
  expect(await pawl("verify", "--ledger", "copy.db")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Intact/),
  });

  expect(await operator.prune("1h")).toEqual({ pruned: 0 });
  expect(await json("prune", "--older-than", "0s")).toEqual({ pruned: 1 });
  expect(await operator.runs()).toEqual([]);
});

test("without the key a run can be read, masked, and verify says that it can't tell", async () => {
  const sealedFile = { ...NOTES, vars: { password: "first-secret" } };
  const { agent, pawl, ledgerPath } = await serve(sealedFile);
  await agent.call("keep", { password: "second-secret" });
  await agent.close();
  renameSync(`${ledgerPath}.key`, `${ledgerPath}.away`);

  const { operator } = await openApi(ledgerPath);
  const seen = [await operator.runs(), await operator.run("job"), await operator.events("job")];
  expect(seen[1]).toMatchObject({ state: ["open"], vars: { password: expect.stringContaining("[redacted:") } });
  expect(JSON.stringify(seen)).not.toMatch(/-secret/);
  await expect(operator.freeze("job")).rejects.toMatchObject({ status: 503, code: "key_unavailable" });
  expect(await pawl("verify")).toMatchObject({ code: 1, stdout: expect.stringContaining("Can't tell") });
});

test("a token is shown once, and is listed and revoked by its id", async () => {
  const { pawl, json, ledgerPath } = sandbox();
  const { id, token } = await json("token", "create", "--role", "agent", "--workflow", "pronto");
  const { ledger, operator } = await openApi(ledgerPath);
  expect(await ledger.findToken(token)).toMatchObject({ id, role: "agent", workflow: "pronto" });
  const listed = { id, role: "agent", workflow: "pronto", run: null, createdAt: expect.any(String) };
  expect(await json("token", "list")).toEqual([listed]);

  expect((await pawl("token", "revoke", id)).code).toBe(0);
  expect(await ledger.findToken(token)).toBeUndefined();
  await expect(operator.revokeToken(id)).rejects.toThrow("no token with that id");
  await expect(operator.createToken({ role: "operator", run: "job" })).rejects.toThrow("only an agent's token");
});
