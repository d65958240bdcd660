import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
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

  test("works as a step and a look-up of pawl run", async () => {
    const steps = [
      {
        ...shellTool({ command: ["cp", "src/a.txt", "out/b.txt"], write: ["out"] }),
        look_up: { found: shellTool({ command: "test -e src/a.txt" }) },
        require: [{ that: "found.exit_code == 0", else: "Nothing to copy." }],
      },
    ];
    const { box, workflow, path } = project({ states: { copy: { steps, next: "done" }, done: { final: "success" } } });

    expect(await box.json("check", workflow)).toEqual([]);
    expect(await box.pawl("run", workflow, "--goal", "Copy.")).toMatchObject({ code: 0 });
    expect(existsSync(path("out/b.txt"))).toBe(true);
  });
});
