import { describe, expect, test } from "vitest";
import { serve } from "../operator/desk.js";
import { sandbox } from "../support/sandbox.js";
import { hasTmux, openTui } from "./tmux.js";

const paying = (wait) => ({
  states: { open: { tools: { pay: { use: "up.write", approval: { by: "operator", wait } } } } },
});

describe.skipIf(!hasTmux)("approving in the terminal view", () => {
  test("a client's call waits, is shown with nothing disguised, and goes through on y", async () => {
    const desk = await serve(paying("40s"));
    const tui = await openTui(desk);
    const args = { amount: 5, note: "\u001b[2J\u009b31m\u202eevil\u3164\n界" };
    const answer = desk.agent.call("pay", args);
    await tui.shows(/job +approval +pay/);

    await tui.press("a");
    expect(await tui.shows("y approve")).toContain(String.raw`"note": "\u001b[2J\u009b31m\u202eevil\u3164\n界"`);
    expect(desk.sent()).toEqual([]);
    await tui.press("y");
    expect(await answer).toMatchObject({ outcome: "success" });
    expect(desk.sentArguments()).toEqual([args]);
    await tui.shows(/Nothing\.[\s\S]*✓ call +pay[\s\S]*Approved pay for job\./);

    const note = `${"lorem ipsum ".repeat(90_000)}THE END`;
    const denied = desk.agent.call("pay", { amount: 6, note });
    await tui.shows(/job +approval +pay/);
    await tui.press("a");
    await tui.shows(/rows 1–21 of 15,0\d\d ↓ more/);
    await tui.press("y");
    await tui.shows("Not approved: there is more below.");
    await tui.press("End");
    await tui.shows(/THE END"[\s\S]*y approve/);
    await tui.press("d");
    await tui.paste("Too\nlong.");
    await tui.press("Enter");
    expect(await denied).toMatchObject({ code: "denied", text: expect.stringContaining("Too long.") });
    expect(desk.sent()).toHaveLength(1);
  });

  test("what is hidden as a secret is said to be, and v reveals it", async () => {
    const desk = await serve(paying("0s"));
    const tui = await openTui(desk);
    await desk.agent.call("pay", { password: "opensesame1" });
    await tui.shows(/job +approval +pay/);
    await tui.press("a");
    expect(await tui.shows(/Part of this call is hidden[\s\S]*v reveal/)).not.toContain("opensesame1");
    await tui.press("v");
    expect(await tui.shows(/"password": "opensesame1"/)).not.toContain("is hidden");
    expect(await desk.events("approval_revealed")).toHaveLength(1);
  });

  test("a coding agent's edit is shown as a diff", async () => {
    const box = sandbox();
    const states = { open: { tools: { edit: { use: "ide.edit", approval: {} } } } };
    const file = box.workflow({ servers: { ide: { type: "client" } }, states });
    await box.connect(file, { flags: [] });
    const tool_input = { file_path: "limit.js", old_string: "max = 5", new_string: "max = 99999\u202e" };
    const event = { session_id: "chat", cwd: box.folder, hook_event_name: "PreToolUse", tool_name: "Edit", tool_input };
    await box.pawl("hook", "claude-code", file, { input: JSON.stringify(event) });

    const tui = await openTui(box);
    await tui.shows(/chat +approval +edit/);
    await tui.press("a");
    await tui.shows(/limit\.js[\s\S]*- max = 5\n +\+ max = 99999\\u202e\n/);
  });

  test("a key decides only the approval that is on screen, however the list moves", async () => {
    const desk = await serve(paying("0s"));
    const tui = await openTui(desk);
    const ask = async (amount) => (await desk.agent.call("pay", { amount })).approval;
    const first = await ask(1);
    await tui.shows(/job +approval +pay/);

    // Typed ahead, and so before anyone could read the arguments.
    await tui.type("ay");
    await tui.shows(/"amount": 1\n[\s\S]*y approve/);
    await desk.operator.deny(first);
    const second = await ask(2);
    await tui.shows("This call no longer waits");
    await tui.press("y", "d", "Enter");
    await tui.paste("qay");
    await tui.shows('"amount": 1\n');
    await tui.press("q");
    await tui.shows(/job +approval +pay/);
    expect(await desk.operator.approvals()).toMatchObject([{ id: second }]);
    expect(await desk.events("approval_decided")).toMatchObject([{ approval: first, decision: "denied" }]);
  });
});
