import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inProject } from "../support/sandbox.js";
import { button, describeCockpit, region } from "./cockpit.js";

const WINDOWS = [
  { width: 1920, height: 1080 },
  { width: 1280, height: 800 },
  { width: 900, height: 500 },
  { width: 390, height: 844 },
  { width: 320, height: 568 },
];

/** Regions of very different heights, so that what is lit spans more than a panel. */
const chain = (prefix, length) => ({
  initial: `${prefix}0`,
  states: Object.fromEntries(
    Array.from({ length }, (_, at) => [
      `${prefix}${at}`,
      { tools: { [`${prefix}_next`]: { goto: `${prefix}${(at + 1) % length}` } } },
    ]),
  ),
});
const TALL = { name: "tall", states: { both: { regions: { long: chain("a", 14), short: chain("b", 2) } } } };

/** How far the chart is wider than its canvas, and the titles of the lit states that are not wholly within it. */
function measureChart(canvas) {
  const view = canvas.getBoundingClientRect();
  const isHidden = (node) => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    return left < view.left - 1 || right > view.right + 1 || top < view.top - 1 || bottom > view.bottom + 1;
  };
  const hidden = [...canvas.querySelectorAll("[data-active]")].filter(isHidden);
  return { overflow: canvas.scrollWidth - canvas.clientWidth, hidden: hidden.map((node) => node.textContent) };
}

describeCockpit("reading", (cockpit) => {
  async function expectToFit(page) {
    await page.locator("[data-active]").nth(4).waitFor();
    const chart = () => expect.poll(() => page.locator(".chart-canvas").evaluate(measureChart));
    for (const size of WINDOWS) {
      await page.setViewportSize(size);
      await chart().toEqual({ overflow: 0, hidden: [] });
    }
    for (let times = 0; times < 4; times++) await button(page, "Zoom in").click();
    await chart().not.toMatchObject({ overflow: 0 });
    await button(page, "Fit to width").click();
    await chart().toEqual({ overflow: 0, hidden: [] });
  }

  test("a chart fits each window, with every lit region of the release example in view", async () => {
    const agent = await cockpit.desktopAgent("shipping", inProject("examples/release/workflow.yaml"));
    // Its tests never finish, so neither does this call.
    agent.call("submit", { version: "1.2.3-slow" }).catch(() => {});
    await expect.poll(async () => (await cockpit.ledger.listRuns({ name: "shipping" })).length).toBe(1);
    await expectToFit(await cockpit.open("/runs/shipping"));
    await expectToFit(await cockpit.open("/workflows/release"));
  });

  test("a chart whose lit regions are taller than its panel shrinks until they are in view", async () => {
    await cockpit.pawl("call", cockpit.workflow(TALL, "tall.json"), "a_next", "--run", "tall");
    await expectToFit(await cockpit.open("/runs/tall"));
  });

  const PERMISSIONS = { permissions: ["clipboard-read", "clipboard-write"] };

  async function downloaded(page, pressed) {
    const [file] = await Promise.all([page.waitForEvent("download"), pressed.click()]);
    return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
  }

  async function copied(page, pressed) {
    await pressed.click();
    await pressed.locator("..").getByText("Copied").waitFor({ state: "attached" });
    return page.evaluate(() => navigator.clipboard.readText());
  }

  test.each([WINDOWS[1], WINDOWS[3]])(
    "a value of 1 MiB is read, copied and downloaded whole at $width px",
    async (viewport) => {
      const body = `\ufeff tab\t\u202e😀\r\n${"lorem ipsum ".repeat(87_381)}END!`;
      const agent = await cockpit.agent(`huge-${viewport.width}`);
      const answer = agent.call("send", { body, to: "grace", password: "hunter2-hunter2" });
      const page = await cockpit.open("/inbox", { viewport, ...PERMISSIONS });
      const card = page.getByRole("article");

      // Compared as booleans, since a failure would print megabytes.
      expect((await copied(page, button(card, "Copy body"))) === body).toBe(true);
      const { name, text } = await downloaded(page, button(card, "Download body"));
      expect([name, text === body]).toEqual(["body.txt", true]);
      const whole = JSON.parse((await downloaded(page, card.getByRole("button", { name: /^Download/ }).last())).text);
      expect({ ...whole, body: whole.body === body }).toEqual({
        body: true,
        to: "grace",
        password: expect.stringMatching(/^\[redacted:/),
      });

      const opener = button(card, "Read body at full size");
      await opener.click();
      const reader = region(page.getByRole("dialog", { name: "body" }), "The whole text");
      const { y, width, height } = await reader.boundingBox();
      expect(width).toBeGreaterThan(viewport.width * 0.8);
      expect(y + height).toBeLessThanOrEqual(viewport.height);
      const readTheEnd = async () => {
        await page.keyboard.press("End");
        return reader.textContent();
      };
      await expect.poll(readTheEnd).toMatch(/END!$/);
      expect((await page.locator("body").textContent()).length).toBeLessThan(30_000);
      await page.keyboard.press("Escape");
      await expect.poll(() => opener.evaluate((pressed) => pressed === document.activeElement)).toBe(true);

      await cockpit.pawl("cancel", `huge-${viewport.width}`);
      await answer;
    },
  );

  test("a run's goal and its variables can be taken whole from its page", async () => {
    const [goal, notes] = ["Find the parcel. ".repeat(500), "line\n".repeat(100_000)];
    const file = cockpit.workflow({ name: "noted", vars: { notes }, states: { only: {} } }, "noted.json");
    const agent = await cockpit.connect(file, { flags: ["--tools", "fixed"] });
    const { run } = await agent.call("pawl_start", { goal });
    const page = await cockpit.open(`/runs/${run}`);
    for (const [name, value] of Object.entries({ goal, notes })) {
      expect((await downloaded(page, button(page, `Download ${name}`))).text === value, name).toBe(true);
    }
  });

  test("a step's long values have the panel's width, and what is not plain text leaves as JSON", async () => {
    const args = { rows: Array.from({ length: 30 }, (_, id) => ({ id, note: "ü" })), half: `${"x".repeat(200)}\ud83d` };
    const { run } = await (await cockpit.agent("rows")).call("echo", args);
    const [{ step }] = await cockpit.ledger.eventsAfter(run, 0, { types: ["call"] });
    const page = await cockpit.open(`/runs/${run}?step=${step}`, PERMISSIONS);
    const event = region(page, "Event");

    for (const [field, value] of Object.entries(args)) {
      const { name, text } = await downloaded(page, button(event, `Download ${field}`).first());
      expect([name, JSON.parse(text)]).toEqual([`${field}.json`, value]);
    }
    const [slot, panel] = await Promise.all([event.locator("dd").first().boundingBox(), event.boundingBox()]);
    expect(slot.width).toBeGreaterThan(panel.width - 60);

    // A page that a phone reaches over plain HTTP has no clipboard API.
    await page.evaluate(() => Object.defineProperty(window, "isSecureContext", { value: false }));
    expect(JSON.parse(await copied(page, button(event, "Copy rows").first()))).toEqual(args.rows);
  });
});
