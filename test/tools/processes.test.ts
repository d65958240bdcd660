import { execFile } from "node:child_process";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { serverEnvironment } from "../../src/tools/upstream/links/environment.js";
import { inProject } from "../support/sandbox.js";
import { isRunning, rig } from "./rig.js";

const survivors = (events) => [...events("start"), ...events("grandchild")].filter(({ pid }) => isRunning(pid));

test("a dead server keeps its listing, and restarts on the next call, then with backoff", async (context) => {
  const { open, mock, clock, events } = rig(context);
  const { call, catalog } = open({ up: mock() });
  const listed = await catalog();
  expect((await call("up.write", { crash: true })).message).toContain("exited with code 1");
  expect(await catalog()).toBe(listed);
  expect((await call("up.write", { crash: true })).kind).toBe("lost");
  expect(await call("up.echo")).toMatchObject({ kind: "unsent", code: "unavailable" });
  expect(events("start")).toHaveLength(2);

  clock.advance(500);
  expect((await call("up.echo", { exit_after: true })).kind).toBe("result");
  await expect.poll(() => survivors(events)).toEqual([]);
  await expect.poll(async () => (await call("up.echo")).kind).toBe("result");
  expect(await catalog()).toBe(listed);
});

test("a call to a server whose death is not known yet is unsent", async (context) => {
  const { open, mock, calls } = rig(context);
  const { call } = open({ up: mock() });
  const { pid } = (await call("up.env")).result.structuredContent;
  process.kill(pid, "SIGKILL");
  // Waiting without yielding keeps the news from the toolbox.
  while (isRunning(pid));
  expect((await call("up.write")).kind).toBe("unsent");
  expect((await call("up.echo")).kind).toBe("result");
  expect(calls().map(({ tool }) => tool)).toEqual(["env", "echo"]);
});

test.concurrent("a server that dies takes its children with it", async (context) => {
  const { open, mock, events } = rig(context);
  await open({ up: mock("--grandchild") }).call("up.write", { crash: true });
  expect(events("grandchild")).toHaveLength(1);
  await context.expect.poll(() => survivors(events)).toEqual([]);
});

test.concurrent("closing ends servers and their children, be they stubborn or still starting", async (context) => {
  const { open, mock, events, calls, path } = rig(context);
  const { call, catalog, close } = open({
    stubborn: mock("--grandchild", "--stubborn"),
    starting: mock("--grandchild", "--start-after", path("never")),
  });
  const answers = [call("stubborn.write", { hang: true }), call("starting.write")];
  const listed = catalog();
  await context.expect.poll(() => [calls().length, survivors(events).length]).toEqual([1, 4]);
  await Promise.all([close(), listed]);
  await context.expect.poll(() => survivors(events)).toEqual([]);
  expect(await Promise.all([...answers, call("stubborn.echo")])).toMatchObject([
    { kind: "lost" },
    { kind: "unsent" },
    { kind: "unsent" },
  ]);
});

test.concurrent("a process that exits without closing leaves nothing behind", async (context) => {
  const { mock, events } = rig(context);
  const script = `
    import { ProcessTree } from "${pathToFileURL(inProject("src/tools/upstream/links/process-tree.ts"))}";
    const { child } = new ProcessTree(${JSON.stringify(mock("--grandchild", "--stubborn"))});
    child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\\n');
    child.stdout.once("data", () => process.exit(0));`;
  await promisify(execFile)(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script]);
  expect(events("grandchild")).toHaveLength(1);
  await context.expect.poll(() => survivors(events)).toEqual([]);
});

test("on Windows a server can find commands, and a variable is overridden whatever its case", () => {
  const env = { PATH: "C:\\bin", PATHEXT: ".EXE;.CMD", COMSPEC: "C:\\cmd.exe", TOKEN: "private" };
  const given = { Path: "D:\\tools" };
  expect(serverEnvironment(given, { env, platform: "win32" })).toEqual({
    ...given,
    PATHEXT: env.PATHEXT,
    COMSPEC: env.COMSPEC,
  });
  expect(serverEnvironment(given, { env, platform: "linux" })).toEqual({ ...given, PATH: env.PATH });
});
