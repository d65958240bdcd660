import { describe, test } from "vitest";
import { asking, scripted, withModel } from "../minions/rig.js";
import { OPEN, serve } from "../operator/desk.js";
import { sandbox } from "../support/sandbox.js";
import { hasTmux, openTui } from "./tmux.js";

describe.skipIf(!hasTmux)("what the terminal view says of a run", () => {
  test("the offer follows the clock and the file, though neither makes an event", async () => {
    const shop = (more) => ({
      vars: { opens: "2999-01-01T00:00:00Z" },
      states: {
        open: {
          tools: {
            plan: { description: "Plan.", input: OPEN, set: { opens: "${{ args.at }}" } },
            sell: { use: "up.echo", when: "now > timestamp(vars.opens)" },
            ...more,
          },
        },
      },
    });
    const desk = await serve(shop());
    const tui = await openTui(desk);
    await tui.shows(/Offer +plan\n/);
    await desk.agent.call("plan", { at: new Date(Date.now() + 1000).toISOString() });
    await tui.shows(/Offer +plan, sell\n/);
    await desk.agent.close();
    desk.workflow(shop({ look: { use: "up.echo" } }));
    await tui.shows(/Offer +plan, sell, look\n/);
  });

  test("a write says what a rollback did with it, and an excerpt that it is one", async () => {
    const undo = { use: "up.write", with: { cancel: true } };
    const tools = { book: { use: "up.write", input: OPEN, undo }, mail: { use: "up.write", input: OPEN } };
    const desk = await serve({ states: { open: { tools } } });
    const tui = await openTui(desk);
    await desk.agent.call("book");
    await desk.json("rollback", "job", "--to", "1", "--undo");
    await tui.shows(/✓ call +\[undone at step \d+\] book[\s\S]*✓ call +.*undoes step \d+[\s\S]*undid book/);

    await desk.agent.call("mail", { bytes: 500_000 });
    await desk.operator.rollback("job", { to: 1, writes: "force" });
    await tui.shows(/\[left done at step \d+\] \[excerpt\] mail[\s\S]*left done mail/);
    await tui.type("/tool:mail\r\t");
    await tui.shows(/1 call .*\n❯/);
    await tui.press("Enter");
    await tui.shows(/Rollback +left done at step \d+\n +Excerpt +result was cut by Pawl from 500,?\d{3} bytes/);
  });

  test("a model that answers 429 is shown to be waited for", async () => {
    const busy = { status: 429, headers: { "retry-after": "60" }, body: { error: { message: "Slow down." } } };
    const endpoint = await scripted(() => busy);
    const box = sandbox();
    await box.json("daemon", "start", box.workflow(withModel(endpoint, { states: { work: asking() } })), "--port", "0");
    try {
      const tui = await openTui(box);
      await tui.type("gcount");
      await tui.shows("Goal for test ❯ count");
      await tui.press("Enter");
      await tui.shows(/Model +small, asked <1m ago\. 1 try has failed[\s\S]*minion_waiting/);
    } finally {
      await box.pawl("daemon", "stop");
    }
  });
});
