import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { modelEndpoint } from "../support/model-endpoint.js";
import { hasSandbox, project, run, shellTool, uniqueSleep } from "./support.js";

const RIGHTS = { read: {}, write: { write: ["src"] }, network: { network: ["127.0.0.1:9"] } };
const toolsWith = (more = {}) =>
  Object.fromEntries(Object.entries(RIGHTS).map(([name, rights]) => [name, shellTool(rights, more)]));

describe.skipIf(!hasSandbox)("a call of a command", () => {
  test("reports progress, and at its time limit ends all that it started", async () => {
    const { box, workflow } = project({ tools: { ...toolsWith({ timeout: "3s" }), warm: shellTool() } });
    const agent = await box.connect(workflow);
    const { sleep, count } = uniqueSleep();
    const command = `echo halfway; trap '' TERM; setsid ${sleep} & ${sleep}`;
    await run(agent, "warm", "true");

    const messages = [];
    const onprogress = ({ message }) => messages.push(message);
    const replies = await Promise.all(["read", "write"].map((tool) => agent.call(tool, { command }, { onprogress })));
    for (const reply of replies)
      expect(reply).toMatchObject({ code: "timeout", text: expect.stringContaining("halfway") });
    expect(messages).toContain("halfway");
    expect(count()).toBe(0);
    expect((await run(agent, "write", "true")).exit_code).toBe(0);
  });

  test.each([
    ["read", "active"],
    ["write", "active"],
    ["network", "in_doubt"],
  ])("that is cancelled ends its command: with %s the run is then %s", async (tool, status) => {
    const { box, workflow, write } = project({ tools: toolsWith() });
    const agent = await box.connect(workflow);
    const { sleep, count } = uniqueSleep();
    const command = `test -e go || ${sleep}`;

    const cancel = new AbortController();
    agent.call(tool, { command }, { signal: cancel.signal }).catch(() => {});
    await expect.poll(count).toBe(1);
    cancel.abort();
    await expect.poll(count).toBe(0);
    write("go", "");
    const again = await agent.call(tool, { command });
    expect([again.outcome === "success", again.status]).toEqual([status === "active", status]);
  });

  test("ends when an operator ends its run from another process", async () => {
    const { box, workflow } = project({ tools: toolsWith() });
    const agent = await box.connect(workflow);
    const { sleep, count } = uniqueSleep();
    const { run: id } = await agent.call("write", { command: "true" });

    const call = agent.call("write", { command: sleep });
    await expect.poll(count).toBe(1);
    expect((await box.pawl("cancel", id)).code).toBe(0);
    await expect.poll(count).toBe(0);
    expect((await call).code).toBe("cancelled");
  });

  test("is not in doubt after Pawl was killed under it, and runs again", async () => {
    const { box, workflow, write } = project({ tools: toolsWith() });
    const flags = ["--tools", "dynamic", "--run", "one"];
    const first = await box.connect(workflow, { flags });
    const { sleep, count } = uniqueSleep();
    const command = `test -e go || ${sleep}`;

    first.call("write", { command }).catch(() => {});
    await expect.poll(count).toBe(1);
    process.kill(first.pid, "SIGKILL");
    write("go", "");
    expect((await run(await box.connect(workflow, { flags }), "write", command)).exit_code).toBe(0);
  });

  test.each([
    ["a plain read", shellTool()],
    ["a read that changes the run", shellTool({}, { set: { tested: true } })],
    ["a write", shellTool({ write: ["out"] })],
  ])("keeps the missed result of %s, but not past an edit", async (_, slow) => {
    const tools = { slow, edit: { use: "ide.edit" } };
    const servers = { ide: { type: "client" } };
    const definition = { servers, tools, vars: { tested: false }, limits: { answer_within: "200ms" } };
    const { box, workflow, write, path } = project(definition);
    const agent = await box.connect(workflow, { flags: ["--tools", "dynamic", "--run", "chat"] });
    const call = () => agent.call("slow", { command: "sleep 0.3; cat src/a.txt" });
    const miss = async () => {
      expect((await call()).outcome).toBe("running");
      await expect.poll(async () => (await agent.call("pawl_status")).text).not.toContain("Still working");
    };
    const result = () => vi.waitFor(async () => JSON.parse((await call()).raw.content[0].text).stdout, 20_000);

    await miss();
    write("src/a.txt", "changed unseen");
    expect(await result()).toBe("a");

    await miss();
    const event = { session_id: "chat", cwd: path(""), hook_event_name: "PreToolUse", tool_name: "Write" };
    const input = JSON.stringify({ ...event, tool_input: { file_path: path("src/a.txt") } });
    expect((await box.pawl("hook", "claude-code", workflow, { input })).stdout).toBe("");
    write("src/a.txt", "edited");
    expect(await result()).toBe("edited");
  });

  test("works as a step, as a look-up and for a minion of pawl run", async () => {
    const steps = [
      {
        ...shellTool({ command: ["cp", "src/a.txt", "out/b.txt"], write: ["out"] }),
        look_up: { found: shellTool({ command: "test -e src/a.txt" }) },
        require: [{ that: "found.exit_code == 0", else: "Nothing to copy." }],
      },
    ];
    const calls = [["change", { command: "mv out/b.txt out/c.txt; rm src/a.txt" }]];
    const endpoint = await modelEndpoint(({ turn }) => (turn === 1 ? { calls } : { text: "Done." }));
    onTestFinished(endpoint.close);
    const models = { local: { provider: "openai-compatible", url: endpoint.url, model: "m" } };
    const move = {
      minion: {},
      instructions: "Move it.",
      tools: { change: shellTool({ write: ["out"] }) },
      next: "done",
    };
    const states = { copy: { steps, next: "move" }, move, done: { final: "success" } };
    const { box, workflow, path } = project({ models, states });

    expect(await box.json("check", workflow)).toEqual([]);
    expect(await box.pawl("run", workflow, "--goal", "Copy.")).toMatchObject({ code: 0 });
    expect(["out/c.txt", "src/a.txt"].map((name) => existsSync(path(name)))).toEqual([true, true]);
  });
});
