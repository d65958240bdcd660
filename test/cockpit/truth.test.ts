import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { hasSandbox } from "../shell/support.js";
import { call, modelEndpoint } from "../support/model-endpoint.js";
import { inProject } from "../support/sandbox.js";
import { button, describeCockpit, region, textOf } from "./cockpit.js";

const FILES_SERVER = inProject("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

let answerModel = () => call("finish");
const model = await modelEndpoint(() => answerModel());
afterAll(model.close);

const CLOCK = {
  name: "clock",
  vars: { opens: "2999-01-01T00:00:00Z" },
  rules: [{ name: "once", calls: ["up.write"], quota: { max: 1, within: "1s" } }],
  states: {
    open: {
      allow: ["up.e*"],
      tools: {
        wind: { input: { type: "object", properties: { at: { type: "string" } } }, set: { opens: "${{ args.at }}" } },
        late: { use: "up.write", when: "now > timestamp(vars.opens)" },
      },
    },
  },
};

const edited = (states) => ({ name: "edited", states });

async function workflows(box) {
  mkdirSync(box.path("files"));
  const move = (source, destination) => ({
    source: box.path(`files/${source}`),
    destination: box.path(`files/${destination}`),
  });
  const [from, to] = ["${{ args.from }}", "${{ args.to }}"];
  const input = { type: "object", properties: { from: { type: "string" }, to: { type: "string" } } };
  const mover = {
    name: "mover",
    servers: { fs: { command: process.execPath, args: [FILES_SERVER, box.path("files")] } },
    vars: { moved: 0 },
    states: {
      sorting: {
        tools: {
          move: {
            use: "fs.move_file",
            input,
            with: move(from, to),
            undo: { use: "fs.move_file", with: move(to, from) },
            set: { moved: "${{ vars.moved + 1 }}" },
            goto: [{ when: "vars.moved == 2", goto: "sorted" }],
          },
        },
      },
      sorted: { tools: { again: { goto: "sorting" } } },
    },
  };
  const asking = {
    name: "asking",
    models: { busy: { provider: "openai-compatible", model: "busy", url: model.url } },
    states: {
      idle: { tools: { begin: { goto: "thinking" } } },
      thinking: { minion: { model: "busy" }, instructions: "Finish.", tools: { finish: { goto: "idle" } } },
    },
  };
  const first = edited({ one: { tools: { old_tool: {}, leave: { goto: "old_place" } } }, old_place: {} });
  const locked = {
    name: "locked",
    states: { open: { allow: ["up.echo", "up.tool_*"], tools: { second: { use: "up.tool_2" } } } },
  };
  await box.pawl("lock", box.workflow({ ...locked, servers: { up: box.upstream("--tools", "2") } }, "locked.json"));
  const changed = { ...locked, servers: { up: box.upstream() } };
  return [CLOCK, changed, first, mover, asking].map((definition) =>
    box.workflow(definition, `${definition.name}.json`),
  );
}

const offerOf = (page) => region(page, "On offer").locator("li code").allTextContents();
const row = (page, text) => page.getByRole("option").filter({ hasText: text });

describeCockpit(
  "a run's page",
  (cockpit) => {
    const file = (name) => cockpit.path(`files/${name}`);
    async function moved(run) {
      const agent = await cockpit.agent(run, "mover");
      for (const name of ["a", "b"]) {
        writeFileSync(file(`${run}-${name}`), name);
        expect((await agent.call("move", { from: `${run}-${name}`, to: `${run}-${name}2` })).outcome).toBe("success");
      }
      return cockpit.open(`/runs/${run}`);
    }
    async function rollBack(page, writes, preview) {
      await button(page, "Roll back").click();
      await page.getByLabel("Writes since then").selectOption({ label: writes });
      await textOf(page.getByRole("dialog")).toMatch(preview);
      await button(page, "Roll back run").click();
    }

    test("Now follows the clock with no event, and lists what a client is listed", async () => {
      const agent = await cockpit.agent("clock", "clock");
      const listed = async () => (await agent.names()).filter((name) => !name.startsWith("pawl_")).sort();
      await agent.call("pawl_status");
      const page = await cockpit.open("/runs/clock");
      await expect.poll(async () => (await offerOf(page)).sort()).toEqual(await listed());
      await textOf(region(page, "Hidden")).toContain("late");

      await agent.call("wind", { at: new Date(Date.now() + 1500).toISOString() });
      await expect.poll(() => offerOf(page)).toContain("late");
      // A quota refuses calls and hides no tool, so the offer is the same while it is spent.
      await agent.call("late");
      expect((await offerOf(page)).sort()).toEqual(await listed());
    });

    test("Now hides the tools that the lock withholds, whether the file names them or a glob does", async () => {
      const agent = await cockpit.agent("locked", "locked");
      await agent.call("echo");
      const page = await cockpit.open("/runs/locked");
      await textOf(region(page, "Hidden")).toMatch(/secondthe lock withholds it.*tool_1the lock withholds it/);
      expect(await offerOf(page)).toEqual(["echo"]);
      expect((await agent.names()).filter((name) => !name.startsWith("pawl_"))).toEqual(["echo"]);
    });

    test("Now takes up an edit at once, and a past step stays on the chart of its time", async () => {
      const desktop = await cockpit.desktopAgent("edited", cockpit.path("edited.json"));
      await desktop.call("old_tool");
      await desktop.close();
      const page = await cockpit.open("/runs/edited");
      await expect.poll(() => offerOf(page)).toContain("old_tool");

      cockpit.workflow(edited({ one: { tools: { new_tool: { goto: "new_place" } } }, new_place: {} }), "edited.json");
      await expect.poll(() => offerOf(page)).toEqual(["new_tool"]);
      await textOf(region(page, "States")).toContain("new_place");
      await (await cockpit.agent("edited", "edited")).call("new_tool");
      await row(page, "Started in").click();
      await textOf(region(page, "States")).toMatch(/file has changed since.*old_place/s);
      expect(await region(page, "States").textContent()).not.toContain("new_place");
    });

    test("a rollback to a write's row restores what the page showed, and undoes the later write on a real server", async () => {
      const page = await moved("undo");
      await row(page, "Called move").first().click();
      await textOf(region(page, "Variables")).toContain("moved1");
      await rollBack(page, "Undo them", /Restores sorting.*moved1.*will be undone/s);

      await textOf(row(page, /Rolled back to/)).toMatch(/undid move \(step \d+\)/);
      await textOf(row(page, "Called move").last()).toContain("undone");
      await textOf(row(page, "Undid step")).toContain("fs.move_file");
      expect(await row(page, "Called move").first().textContent()).not.toContain("undone");
      expect(["undo-a2", "undo-b"].map((name) => readFileSync(file(name), "utf8"))).toEqual(["a", "b"]);
      expect(await cockpit.json("show", "undo")).toMatchObject({ state: ["sorting"], vars: { moved: 1 } });
      expect((await cockpit.pawl("log", "undo")).stdout).toMatch(
        /\(undone at step \d+\).*\(undid move \(step \d+\)\)/s,
      );
    });

    test("an undo that fails, and a write that is left done, are shown on the write's row", async () => {
      const page = await moved("left");
      rmSync(file("left-b2"));
      await row(page, "Started in").click();
      await rollBack(page, "Undo them", /will be undone.*will be undone/s);
      await textOf(row(page, "Called move").last()).toContain("undo failed");
      await textOf(row(page, "Failed to undo step").first()).toContain("fs.move_file");

      await page.goto("/runs/left?step=1");
      await rollBack(page, "Leave them done", /will be left done.*will be left done/s);
      await textOf(row(page, /Rolled back to/)).toMatch(/left done move \(step \d+\), move/);
      await textOf(row(page, "Called move").first()).toContain("left done");
      expect(existsSync(file("left-a2"))).toBe(true);
    });

    test("a model that answers 429 and then hangs shows while it is waited for", async () => {
      let release = () => {};
      const answers = [
        { status: 429, body: { error: { message: "Slow down." } } },
        new Promise((resolve) => {
          release = () => resolve(call("finish"));
        }),
      ];
      answerModel = () => answers.shift();
      const agent = await cockpit.agent("asking", "asking");
      await agent.call("pawl_status");
      const page = await cockpit.open("/runs/asking");
      const begun = agent.call("begin");

      const notice = page.getByRole("status").filter({ hasText: "Waiting for the model" });
      await expect
        .poll(() => notice.textContent())
        .toMatch(/busy in thinking since .*1 try has failed.*429: Slow down/);
      await textOf(row(page, "Retrying busy")).toContain("HTTP 429");
      await expect.poll(() => row(page, "Waiting for busy").count()).toBe(1);
      expect((await cockpit.pawl("show", "asking")).stdout).toMatch(/Waiting for +The model busy.*429/);
      expect((await cockpit.pawl("log", "asking")).stdout).toMatch(/try 1 failed.*429.*no answer for/s);
      release();
      await begun;
      await expect.poll(() => notice.count()).toBe(0);
    });

    test("an excerpt is marked as Pawl's, with the real size, and a tool's look-alike is not", async () => {
      const agent = await cockpit.agent("cut");
      await agent.call("echo", { bytes: 300_000 });
      await agent.call("write", {
        result: { content: [], structuredContent: { sha256: "0".repeat(64), bytes: 900_000, excerpt: "{" } },
      });
      const page = await cockpit.open("/runs/cut");
      await row(page, "Called echo").click();
      await textOf(region(page, "Event")).toContain("result was cut by Pawl from 300,002 bytes");
      await row(page, "Called write").click();
      await textOf(region(page, "Event")).toContain("900000");
      expect(await region(page, "Event").textContent()).not.toContain("cut by Pawl");
      expect((await cockpit.pawl("log", "cut")).stdout.match(/cut by Pawl/g)).toHaveLength(1);
    });

    const coder = () =>
      cockpit.workflow(
        {
          name: "coder",
          servers: { ide: { type: "client" } },
          states: {
            work: {
              tools: {
                edit: { use: "ide.edit", require: [{ that: 'within(args.path, "src")', else: "Only src." }] },
              },
            },
          },
        },
        "project/coder.json",
      );
    const change = { old_string: "keep\nlet a = 1;", new_string: "keep\nlet a = 2;" };
    const patch = (path) =>
      `*** Begin Patch\n*** Update File: ${path}\n@@\n keep\n-let a = 1;\n+let a = 2;\n*** End Patch`;

    test.each([
      ["claude-code", "PreToolUse", "Edit", (path) => ({ file_path: path, ...change })],
      ["gemini", "BeforeTool", "replace", (path) => ({ file_path: path, ...change })],
      ["codex", "PreToolUse", "apply_patch", (path) => ({ command: patch(path) })],
    ])(
      "an edit of %s reads as a path with a diff, and a refused one names its rule",
      async (client, event, tool, input) => {
        for (const path of ["src/a.js", "lib/a.js"]) {
          const hook = { hook_event_name: event, session_id: client, cwd: cockpit.path("project"), tool_name: tool };
          const given = JSON.stringify({ ...hook, tool_input: input(cockpit.path(`project/${path}`)) });
          await cockpit.pawl("hook", client, coder(), { input: given });
        }
        const page = await cockpit.open(`/runs/${client}`);
        await row(page, "Allowed edit").click();
        await textOf(page.getByRole("figure", { name: "Path" })).toBe("src/a.js");
        expect(await page.locator(".diff .piece").allTextContents()).toEqual([
          "  keep",
          "- let a = 1;",
          "+ let a = 2;",
        ]);
        await textOf(row(page, "Refused edit")).toMatch(/lib\/a\.js · rule \S*require/);
      },
    );

    test.skipIf(!hasSandbox)("a confined command reads as a command line, with its exit code and output", async () => {
      const shell = {
        name: "shell",
        servers: { sh: { type: "shell" } },
        states: { work: { tools: { look: { use: "sh.run" } } } },
      };
      const agent = await cockpit.desktopAgent("shell", cockpit.workflow(shell, "project/shell.json"));
      await agent.call("look", { command: ["sh", "-c", "echo out; echo err >&2; exit 3"] });
      const page = await cockpit.open("/runs/shell");
      await row(page, "Ran look").click();
      await textOf(page.getByRole("figure", { name: "Command" })).toBe("sh -c 'echo out; echo err >&2; exit 3'");
      await textOf(region(page, "Event")).toContain("Exit code 3stdoutout\nstderrerr\n");
    });
  },
  { workflows },
);
