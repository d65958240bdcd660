import { existsSync, linkSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ask } from "../../src/hooks/ask.js";
import { PAWL } from "../support/sandbox.js";
import { patch, project, TEST_FIRST } from "./support.js";

const only = (tools, more = {}) => ({ ...more, states: { work: { tools } } });

describe("a hook", () => {
  test("answers each client in its own form, with no server running", async () => {
    const { chat } = project();
    const reason = expect.stringMatching(
      /Only tests for now\.\nOr docs\.[\s\S]*State: red[\s\S]*Write a test that fails/,
    );
    const denied = {
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
    };
    const edit = async (client, tool_name, tool_input) =>
      (await chat(client, client).fire("tool", { tool_name, tool_input })).printed;

    expect(await edit("claude-code", "Write", { file_path: "src/a.js" })).toEqual(denied);
    expect(await edit("codex", "apply_patch", patch("Add File: src/a.js"))).toEqual(denied);
    expect(await edit("gemini", "write_file", { file_path: "src/a.js" })).toEqual({ decision: "deny", reason });
    expect(await edit("gemini", "write_file", { file_path: "test/a.js" })).toBeUndefined();
  });

  test("puts every client's tools into one vocabulary, and records them", async () => {
    const box = project({ states: { work: { allow: ["ide.*"] } } });
    await box.serve();
    box.write("src/a.js", "");
    const [a, url] = [{ path: "src/a.js" }, "https://example.com/a"];
    const mcp = { server: "my_db", tool: "drop", arguments: { table: "t" } };
    const table = [
      ["claude-code", "Read", { file_path: box.path("src/a.js") }, "read", a],
      ["claude-code", "NotebookEdit", { notebook_path: "/elsewhere/a.ipynb" }, "edit", { path: "/elsewhere/a.ipynb" }],
      ["claude-code", "Grep", { pattern: "x" }, "search", { path: "." }],
      ["claude-code", "Glob", { pattern: "/elsewhere/**/*.js" }, "search", { path: "/elsewhere" }],
      ["claude-code", "WebFetch", { url }, "fetch", { url }],
      ["claude-code", "Agent", { prompt: "x" }, "agent", {}],
      ["claude-code", "CronCreate", {}, "other", { name: "CronCreate" }],
      ["codex", "Bash", { command: "ls" }, "shell", { command: "ls" }],
      ["codex", "view_image", a, "read", a],
      ["codex", "mcp__my_db__drop", mcp.arguments, "mcp", mcp],
      ["gemini", "replace", { file_path: "src/a.js", old_string: "x" }, "edit", a],
      ["gemini", "web_fetch", { prompt: `Sum up ${url} for me` }, "fetch", { url }],
      ["gemini", "google_web_search", { query: "x" }, "web_search", {}],
      [
        "gemini",
        "mcp_my_db_drop",
        mcp.arguments,
        "mcp",
        mcp,
        { mcp_context: { server_name: "my_db", tool_name: "drop" } },
      ],
    ];
    for (const [client, name, input, , , more] of table) {
      expect(await box.chat("chat-1", client).tool(name, input, more), name).toBeUndefined();
    }
    expect(await box.calls()).toMatchObject(
      table.map(([, , , tool, args]) => ({ use: `ide.${tool}`, arguments: args })),
    );
  });

  test("always passes Pawl's own tools, the short list and plan files, and denies what is not offered", async () => {
    const box = project(only({ next: { goto: "work" } }));
    await box.serve();
    const [claude, gemini] = [box.chat(), box.chat("chat-1", "gemini")];
    const plans = box.path("user/.claude/plans");
    mkdirSync(plans, { recursive: true });
    symlinkSync(box.path("README.md"), `${plans}/link.md`);

    expect(await claude.tool("ToolSearch")).toBeUndefined();
    expect(await claude.tool("mcp__test__next")).toBeUndefined();
    expect(await claude.tool("Write", { file_path: `${plans}/a.md` })).toBeUndefined();
    expect(await gemini.tool("write_file", { file_path: box.path("user/.gemini/tmp/p/s/plans/a.md") })).toBeUndefined();
    expect(await claude.tool("Write", { file_path: `${plans}/link.md` })).toContain("not on offer");
    expect(await claude.tool("mcp__tests__next")).toContain("not on offer");
    expect(await claude.tool("Bash", { command: "pawl approve x" })).toMatch(/not on offer[\s\S]*pawl_call: next/);
  });

  test("judges where a path leads", async () => {
    const box = project();
    await box.serve();
    box.write("src/deep/a.js", "");
    mkdirSync(box.path("test"));
    symlinkSync("../src/deep", box.path("test/folder"));
    symlinkSync("../src/new.js", box.path("test/dangling.js"));
    linkSync(box.path("src/deep/a.js"), box.path("test/hard.js"));
    const write = (file_path) => box.chat("chat-1", "gemini").tool("write_file", { file_path });

    const paths = ["test/folder/b.js", "test/dangling.js", "test/folder/../b.js", "test/%2e%2e/src/b.js", "tests/b.js"];
    for (const path of paths) expect(await write(path), path).toContain("Only tests for now.");
    expect(await write("test/hard.js")).toContain("hard link");
    expect(await write("src/../test/new/b.js")).toBeUndefined();
  });

  test("passes a patch whole or not at all", async () => {
    const box = project({ ...TEST_FIRST, invariants: [{ that: "vars.edits <= 3", else: "Too many edits." }] });
    await box.serve();
    const apply = (...headers) => box.chat("chat-1", "codex").tool("apply_patch", patch(...headers));

    expect(await apply("Add File: test/a.js", "Delete File: src/a.js")).toContain("Only tests for now.");
    expect(await apply("Update File: test/a.js", "Move to: src/a.js")).toContain("Only tests for now.");
    expect(await apply()).toContain("names no file");
    expect(await apply("Add File: test/a.js", "Add File: docs/a.md", "Add File: test/b.js")).toBeUndefined();
    expect(await apply("Add File: test/c.js", "Add File: test/d.js")).toContain("Too many edits.");

    expect(await box.json("show", "chat-1")).toMatchObject({ status: "active", vars: { edits: 2 } });
    const passed = (await box.calls()).filter(({ outcome }) => outcome === "success");
    expect(passed.map(({ tool }) => tool)).toEqual(["edit", "edit_docs", "edit"]);
  });

  test("denies at once for approvals, and uses none up until the whole patch passes", async () => {
    const box = project(only({ edit: { use: "ide.edit", approval: {} } }));
    await box.serve();
    const apply = () => box.chat("chat-1", "codex").tool("apply_patch", patch("Add File: a", "Add File: b"));

    expect(await apply()).toContain("Once it is approved, make the same call again.");
    const [first, second] = await box.json("approvals");
    await box.pawl("approve", first.id);
    expect(await apply()).toContain("waiting for a person");
    await box.pawl("approve", second.id);
    expect(await apply()).toBeUndefined();
    expect(await apply()).toContain("waiting for a person");
  });

  test("an approval shows the edit, masked, and lets no other edit of that file through", async () => {
    const box = project(only({ edit: { use: "ide.edit", approval: {} } }));
    await box.serve();
    const write = (content) => box.chat("chat-1", "claude-code").tool("Write", { file_path: box.path("a"), content });
    const secret = `ghp_${"a1B2".repeat(9)}`;

    await write(`token ${secret}`);
    const [asked] = await box.json("approvals");
    expect(asked).toMatchObject({
      hidden: true,
      edits: [{ action: "write", after: expect.stringMatching(/^token \[/) }],
    });
    await box.pawl("approve", asked.id);
    expect(await write("something else")).toContain("waiting for a person");
    expect(await write(`token ${secret}`)).toBeUndefined();
  });

  test("makes a tool's look-ups for each file, with no server running", async () => {
    const edit = {
      use: "ide.edit",
      look_up: { found: { use: "up.echo", with: { text: "${{ args.path }}" } } },
      require: [{ that: '!string(found).contains("locked")', else: "It is locked." }],
    };
    const box = project(only({ edit }, { servers: ({ upstream }) => ({ up: upstream() }) }));
    const apply = (...names) =>
      box.chat("chat-1", "codex").tool("apply_patch", patch(...names.map((name) => `Add File: ${name}`)));

    expect(await apply("a", "locked")).toContain("It is locked.");
    expect(await apply("a", "b")).toBeUndefined();
  });

  test("denies a write as busy while another call has the turn, and never applies it later", async () => {
    const box = project({
      vars: { edited: false },
      servers: () => ({}),
      module: "tools.mjs",
      allow: ["ide.read"],
      ...only({ edit: { use: "ide.edit", set: { edited: true } }, slow: { use: "local.slow" } }),
    });
    box.write(
      "tools.mjs",
      `import { existsSync } from "node:fs";
       import * as z from "zod";
       export const tools = { slow: { description: "Waits.", input: z.object({}), async run() {
         while (!existsSync(${JSON.stringify(box.path("go"))})) await new Promise((done) => setTimeout(done, 20));
       } } };`,
    );
    const agent = await box.serve();
    await box.chat().prompt();
    const slow = agent.call("slow");

    expect(await box.chat().tool("Write", { file_path: "a" })).toContain("busy");
    expect(await box.chat().tool("Read", { file_path: "a" })).toBeUndefined();
    box.write("go", "");
    expect((await slow).outcome).toBe("success");
    expect((await box.json("show", "chat-1")).vars).toEqual({ edited: false });
  });

  test("keeps the agent at work three times in a row at most, and never while the run is held", async () => {
    const box = project();
    const agent = await box.serve();
    const chat = box.chat("chat-1", "gemini");
    await chat.prompt();
    expect(await chat.stop()).toBeUndefined();
    await agent.call("advance");

    const denied = [];
    for (let count = 0; count < 5; count++) {
      denied.push((await chat.stop())?.includes("The tests still fail.") ?? false);
      // Gemini's retry after a denied stop looks like a prompt.
      await chat.prompt("The tests still fail.");
    }
    expect(denied).toEqual([true, true, true, false, true]);
    await box.pawl("freeze", "chat-1");
    expect(await chat.stop()).toBeUndefined();
  });
});

describe("a chat", () => {
  test("has a run that begins with its first prompt, and another after success", async () => {
    const box = project();
    const agent = await box.serve();
    const chat = box.chat();
    expect((await chat.fire("session")).context).toContain("State: red");
    expect(await box.json("runs")).toEqual([]);
    expect((await chat.prompt("First")).context).toContain("Write a test that fails.");
    await chat.prompt("More");

    expect(await agent.names()).toEqual(["advance", "pawl_status", "pawl_call"]);
    expect((await agent.call("edit", { path: "test/a" })).code).toBe("not_offered");
    expect((await agent.call("advance")).text).not.toContain("hooks are off");
    expect(await chat.tool("Write", { file_path: "src/a.js" })).toBeUndefined();
    await agent.call("finish");
    expect((await agent.call("pawl_start")).status).toBe("succeeded");
    expect(await chat.tool("Read", { file_path: "a" })).toBeUndefined();
    expect(await chat.tool("Write", { file_path: "test/a.js" })).toContain("next prompt");
    expect((await box.json("show", "chat-1")).goal).toBe("First");

    await chat.prompt("Second");
    expect((await agent.call("pawl_status")).state).toEqual(["red"]);
    expect((await box.json("show", "chat-1")).goal).toBe("Second");

    await box.pawl("cancel", "chat-1");
    expect((await chat.prompt("Third")).context).toContain("waits for an operator");
    expect((await agent.call("pawl_start")).status).toBe("cancelled");
    expect(await box.json("runs")).toHaveLength(2);
  });

  test("keeps its run across servers, and a server follows its client to another chat", async () => {
    const box = project();
    const first = await box.serve();
    await box.chat("a").prompt();
    await first.call("advance");
    await box.chat("b").prompt();
    await vi.waitFor(() => expect(first.listChanges).toBeGreaterThan(1));
    expect(await first.names()).toContain("advance");
    await first.close();

    const second = await box.serve("fixed");
    const status = async (sessionId) =>
      (await second.client.callTool({ name: "pawl_status", _meta: { sessionId } }))._meta.pawl.state;
    expect([await status("a"), await status("b")]).toEqual([["green"], ["red"]]);
    expect((await second.tools()).map(({ inputSchema }) => inputSchema.properties.run)).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("keeps its marks in its next run, even one that was set between runs, and another chat has none", async () => {
    const rules = [
      { name: "taint", calls: "ide.read", mark: ["untrusted"] },
      { name: "no_web", calls: "ide.fetch", require: [{ that: "!marks.untrusted", else: "Not after a read." }] },
    ];
    const states = { work: { tools: { finish: { goto: "done" } } }, done: { final: "success" } };
    const box = project({ allow: ["ide.read", "ide.fetch"], rules, states });
    const agent = await box.serve();
    const fetchIn = (chat) => box.chat(chat).tool("WebFetch", { url: "https://example.com" });
    await box.chat("a").prompt();
    await agent.call("finish");
    expect(await box.chat("a").tool("Read", { file_path: "mail.txt" })).toBeUndefined();

    await box.chat("a").prompt();
    expect(await fetchIn("a")).toContain("Not after a read.");
    expect(await fetchIn("b")).toBeUndefined();
  });

  test("from which no hook was heard has Pawl's tools, with a note", async () => {
    const agent = await project().serve("fixed");
    const result = await agent.call("pawl_call", { tool: "advance" });
    expect(result).toMatchObject({ state: ["green"], text: expect.stringMatching(/hooks are off.*pawl install/) });
  });
});

describe("the agent can't switch Pawl off", () => {
  test("by any state's edit or read", async () => {
    const box = project({
      servers: () => ({ sh: { type: "shell", hide: [".env"] } }),
      states: { work: { allow: ["ide.*"] } },
    });
    await box.serve();
    const chat = box.chat();
    linkSync(box.write(".env", "A=1"), box.path("copy"));

    for (const file_path of [box.file, ".claude/settings.local.json", ".codex/hooks.json", "src/.git/config"]) {
      expect(await chat.tool("Write", { file_path }), file_path).toContain("protected");
    }
    for (const file_path of [".env", "copy", box.ledgerPath, "~/.ssh/id_rsa", "/proc/self/environ"]) {
      expect(await chat.tool("Read", { file_path }), file_path).toContain("hidden");
    }
    const elsewhere = { cwd: box.path("other") };
    expect(await chat.tool("Write", { file_path: ".claude/settings.json" }, elsewhere)).toContain("protected");
    expect(await chat.tool("Grep", { path: box.path("home") })).toContain("hidden");
    expect(await chat.tool("Read", { file_path: box.file })).toBeUndefined();
    box.write("src/a.ts", "");
    const readMany = (glob) => box.chat("chat-1", "gemini").tool("read_many_files", { include: [glob] });
    expect(await readMany(".en*")).toContain("holds a hidden file");
    expect(await readMany("src/{../.env,a.ts}")).toContain("could lead anywhere");
    expect(await readMany("src/**/*.ts")).toBeUndefined();
    expect((await chat.fire("ConfigChange", { source: "local_settings" })).printed.decision).toBe("block");
  });

  test("by breaking the hook, which denies all but a stop", async () => {
    const box = project({ ...TEST_FIRST, module: "tools.mjs" });
    const read = () => box.chat().tool("Read", { file_path: "a" });
    box.write("tools.mjs", 'console.log("noise"); process.exit(0);');
    expect(await read()).toContain("could not judge");
    box.write("workflow.json", "pawl: 1\nname: x\nstats: {}");
    expect(await read()).toContain("stats");
    expect(await box.chat().stop()).toBeUndefined();
    expect(await box.chat("").tool("Read", { file_path: "a" })).toContain("session_id");

    for (const input of ["", "[]", '{"hook_event_name": "BeforeTool"}']) {
      expect(await box.pawl("hook", "codex", box.file, { input })).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("denies"),
      });
    }
  });

  test("by making the hook hang", async () => {
    const box = project({ ...TEST_FIRST, module: "tools.mjs" });
    box.write(
      "tools.mjs",
      `import { writeFileSync } from "node:fs";
       writeFileSync(${JSON.stringify(box.path("pid"))}, String(process.pid));
       Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`,
    );
    const worker = [PAWL, "hook", "--worker", "codex", box.file, "--ledger", box.ledgerPath];
    const realWait = setTimeout;
    // In this process, so that the deadline need not be waited out.
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const request = { type: "stop", chat: "chat-1", client: "codex" };
    const asked = ask(request, { workflowPath: box.file, ledger: box.ledgerPath, worker });
    while (!existsSync(box.path("pid"))) await new Promise((resolve) => realWait(resolve, 20));

    vi.advanceTimersByTime(15_000);
    await expect(asked).rejects.toThrow("No answer came within 15 s.");
    vi.useRealTimers();
    await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(box.path("pid"), "utf8")), 0)).toThrow());
  });
});
