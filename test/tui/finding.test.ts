import { describe, expect, test } from "vitest";
import { scripted } from "../minions/rig.js";
import { OPEN, serve } from "../operator/desk.js";
import { sandbox } from "../support/sandbox.js";
import { hasTmux, openTui } from "./tmux.js";

const SHOP = { states: { open: { tools: { look: { use: "up.echo", input: OPEN } } } } };

describe.skipIf(!hasTmux)("finding things in the terminal view", () => {
  test("a call is found by any of its words, and n steps through the refusals", async () => {
    const desk = await serve(SHOP);
    await desk.agent.call("ship", { try: 1 });
    await desk.agent.call("look", { text: `${"lorem ".repeat(100)}needle` });
    for (let item = 1; item <= 120; item++) await desk.agent.call("look", { item });
    await desk.agent.call("ship", { try: 2 });
    await desk.agent.call("look", { item: "last" });
    const tui = await openTui(desk);
    await tui.shows('"last"');

    for (const [key, wanted] of [
      ["N", /❯.*⊘ call +ship \{"try":2\}/],
      ["N", /❯.*⊘ call +ship \{"try":1\}/],
      ["n", /❯.*⊘ call +ship \{"try":2\}/],
      ["n", /❯.*\{"try":1\}[\s\S]*No later refusal\. This is the first\./],
    ]) {
      await tui.press(key);
      await tui.shows(wanted);
    }

    await tui.type("/NEEDLE\r");
    await tui.shows(/Log \/NEEDLE.* 1 call .*\n❯.*lorem/);
    await desk.agent.call("look", { text: "another needle" });
    await tui.shows(/2 calls.*\n.*lorem.*\n❯.*another needle/);
    await tui.press("Up", "Escape");
    await tui.shows(/"try":1.*\n❯.*lorem.*\n.*"item":1\}/);

    await tui.type("/tool:look success\r");
    await tui.shows("another needle");
    await tui.press("Home");
    await tui.shows(/ 123 calls .*\n❯.*lorem/);
  });

  test("a run is found by a part of its name, and keys then reach no other", async () => {
    const desk = await serve(SHOP);
    const other = desk.workflow({ states: { open: { kind: "handoff" } } }, "other.json");
    await desk.json("run", other, "--goal", "x", "--run", "newer");
    const tui = await openTui(desk);
    await tui.shows(/❯ newer/);
    await tui.type("szebra\r");
    await tui.shows("No run matches.");
    await tui.press("f");
    await tui.shows("Select a run first.");
    await tui.press("s", "C-u", "JO", "Enter");
    await tui.shows(/Runs \/JO.*\n❯ job.*\n─ Waiting[\s\S]*Offer +look/);
    await tui.press("Escape");
    await tui.shows(/ {2}newer.*\n❯ job/);
  });

  test("a goal must say something, and is offered each model of the workflows that have one", async () => {
    const box = sandbox();
    const { url } = await scripted(() => ({ text: "Done." }));
    const model = { provider: "openai-compatible", model: "tiny", url };
    const write = (name, more) =>
      box.write(`${name}.json`, JSON.stringify({ pawl: 1, name, initial: "done", ...more }));
    const states = { done: { final: "success" } };
    const files = [write("bare", { states }), write("able", { states, models: { small: model, large: model } })];
    await box.json("daemon", "start", ...files, "--port", "0");
    try {
      const tui = await openTui(box);
      await tui.press("g");
      await tui.shows("Goal for able on small ❯");
      await tui.type("  \r");
      await tui.shows("Say what should be done.");
      for (const next of ["large", "small", "large"]) {
        await tui.press("Tab");
        await tui.shows(`Goal for able on ${next} ❯`);
      }
      await tui.type("tidy up\r\r\r");
      await tui.shows("It is over already: succeeded.");
      const runs = await box.json("runs");
      expect(runs).toHaveLength(1);
      expect(await box.json("log", runs[0].id)).toContainEqual(expect.objectContaining({ model: "large" }));
    } finally {
      await box.pawl("daemon", "stop");
    }
  });
});
