import { describe, expect, test } from "vitest";
import { serve } from "../operator/desk.js";
import { sandbox } from "../support/sandbox.js";
import { hasTmux, openTui } from "./tmux.js";

const SHOP = {
  vars: { paid: false },
  states: { open: { tools: { look: { use: "up.echo" }, ship: { when: "vars.paid", goto: "sent" } } }, sent: {} },
};

describe.skipIf(!hasTmux)("the terminal view", () => {
  test("shows a run's offer and log, freezes and resumes it, and follows the window's size", async () => {
    const desk = await serve(SHOP);
    const tui = await openTui(desk);
    await desk.agent.call("ship");
    await desk.agent.call("look", { text: "hello" });
    await tui.shows(/State +open\n +Offer +look\n +Hidden +ship \(when is false: vars\.paid\)[\s\S]*✓ call +look/);

    await tui.press("/", "refused", "Enter");
    await tui.shows(/Log \/refused.*\n.*⊘ call +ship(?![\s\S]*hello)/);
    await tui.press("Tab", "Enter");
    await tui.shows('"code": "not_offered"');
    await tui.press("q", "/", "C-u", "zebra", "Enter");
    await tui.shows("No event matches.");

    await tui.press("r", "nowhere", "Enter");
    await tui.shows(/(not frozen|nowhere).*\n(.*\n)* Resume job ❯ nowhere/);
    await tui.press("Escape");
    await tui.shows("? help");
    await tui.press("f", "Checking.", "Enter");
    await tui.shows(/job +frozen +Checking\.[\s\S]*Offer +nothing[\s\S]*Froze job\./);
    expect(await desk.agent.call("look")).toMatchObject({ outcome: "refused", status: "frozen" });
    await tui.press("r", "Enter");
    await tui.shows(/Offer +look[\s\S]*Resumed job\./);

    await tui.tmux("resize-window", "-x", "30", "-y", "8");
    await tui.shows("Too small");
    for (const [columns, rows] of [
      [40, 14],
      [132, 50],
    ]) {
      await tui.tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`);
      await tui.shows(new RegExp(`^─ Runs .{${columns - 7}}\n(.*\n){${rows - 2}}.{${columns - 7}}● live\n$`));
    }
    // Nothing cleared the screen, and no line break could scroll it.
    const drawn = tui.written().split("\u001b[?1049h")[1];
    expect(["\u001b[2J", "\u001b[J", "\n"].filter((code) => drawn.includes(code))).toEqual([]);
    expect(drawn).toContain("\u001b[32m");
  });

  test("says how to get a daemon, starts a goal in it, and goes on when it stops", async () => {
    const box = sandbox();
    const tui = await openTui(box, { env: { NO_COLOR: "1" } });
    await tui.shows("No runs yet.");
    await tui.press("g");
    await tui.shows("pawl daemon start WORKFLOW");
    // As keys, these would close the page and quit.
    await tui.type("a quick query\r");

    const file = box.workflow({ states: { open: { kind: "handoff" } } });
    await box.json("daemon", "start", file, "--port", "0");
    try {
      await tui.type("gdraft a reply");
      await tui.shows(/Goal for test ❯ draft a reply[\s\S]*● live/);
      await tui.press("Enter");
      await tui.shows(/handoff +in open[\s\S]*Goal +draft a reply[\s\S]*Started/);
    } finally {
      await box.pawl("daemon", "stop");
    }
    await tui.press("f", "Enter");
    await tui.shows("Froze");
    expect(tui.written().replaceAll("\u001b", "ESC")).not.toMatch(/ESC\[[\d;]*m/);
  });

  test.for([
    ["q", 0, (tui) => tui.press("q")],
    ["Ctrl-C", 0, (tui) => tui.press("?", "C-c")],
    ["SIGTERM", 1, (tui) => tui.signal("SIGTERM")],
    ["an error", 1, (tui) => tui.signal("SIGUSR2")],
  ])("leaves the terminal as it was after %s", async ([cause, code, end]) => {
    const box = sandbox();
    const fault = box.write("fault.cjs", 'process.on("SIGUSR2", () => { throw new Error("a fault"); });');
    const tui = await openTui(box, { nodeFlags: ["--require", fault] });
    const modes = () => tui.tmux("display", "-p", "alternate #{alternate_on} cursor #{cursor_flag} wrap #{wrap_flag}");
    expect(await modes()).toBe("alternate 1 cursor 0 wrap 0\n");

    await end(tui);
    const after = await tui.shows(`exit ${code}, modes restored`);
    expect(await modes()).toBe("alternate 0 cursor 1 wrap 1\n");
    expect(after).toContain("before the view");
    expect(after.includes("Error: a fault")).toBe(cause === "an error");
  });
});
