// How soon an event is on the cockpit's screen, and how the page bears a long run and a huge argument.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { launchChromium } from "../test/cockpit/chromium.js";
import { lengthen } from "../test/support/lengthen.js";
import { figure, median, quantile, target, timeMs } from "./support/report.js";
import { commands, connect, guardedWorkflow, PAWL, type Subject, scratch } from "./support/subjects.js";

const ROUNDS = 40;
const LONG_RUN = 100_000;

const ledger = join(scratch, "cockpit.db");
const env = { ...process.env, PAWL_HOME: join(scratch, "home") };
const pawl = (...args: string[]) =>
  execFileSync(process.execPath, [PAWL, ...args, "--ledger", ledger, "--json"], { env, encoding: "utf8" });

const browser = await launchChromium();
const agent = await connect(commands.pawl(guardedWorkflow(), "cockpit.db", "--run", "watched"));
try {
  await agent.call("echo");
  const { url } = JSON.parse(pawl("web"));
  const page = await browser.newPage({ baseURL: new URL(url).origin, viewport: { width: 1440, height: 900 } });
  await page.goto(url);
  const row = (step: number) => `#step-${step} time`;
  const lastStep = (): number => JSON.parse(pawl("show", "watched")).step;

  /** From the time in the event, which is taken before its commit, to the frame that has its row. */
  const delaysMs = async (caller: Subject) => {
    const first = lastStep() + 1;
    const measured: number[] = [];
    for (let step = first; step < first + ROUNDS; step++) {
      const seen = page.waitForFunction((selector) => {
        const time = document.querySelector<HTMLTimeElement>(selector);
        return time && Date.now() - Date.parse(time.dateTime);
      }, row(step));
      await delay(100 + Math.random() * 100);
      await caller.call("echo");
      measured.push(Number(await (await seen).jsonValue()));
    }
    figure("an event on screen, median", median(measured), "ms");
    target(`an event on screen, slowest of ${ROUNDS}`, Math.max(...measured), "ms", 250);
  };

  /** The times between frames, while each frame scrolls an element further. */
  const scroll = async (selector: string, pixelsPerFrame: number) => {
    const framesMs = await page.locator(selector).evaluate(async (element, pixels) => {
      const times: number[] = [];
      for (let frame = 0, before = performance.now(); frame < 180; frame++) {
        element.scrollTop += pixels;
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - before);
        before = performance.now();
      }
      return times;
    }, pixelsPerFrame);
    figure(`a frame while scrolling ${Math.abs(pixelsPerFrame)} px a frame, median`, median(framesMs), "ms");
    figure("the same, 95th percentile", quantile(framesMs, 0.95), "ms");
  };

  const untilShown = async (label: string, selector: string, action: () => Promise<unknown>) =>
    figure(label, await timeMs(() => action().then(() => page.waitForSelector(selector))), "ms");

  console.log("A short run, called from another process");
  await untilShown("opening the page", row(lastStep()), () => page.goto("/runs/watched"));
  await delaysMs(agent);

  console.log("A run of 100,000 events");
  await page.goto("about:blank");
  await lengthen(ledger, "watched", LONG_RUN);
  await untilShown("opening the page", row(lastStep()), () => page.goto("/runs/watched"));
  await delaysMs(agent);
  await scroll(".timeline", -100);
  for (const step of [LONG_RUN - 1, LONG_RUN / 2, LONG_RUN / 2 + 1]) {
    await page.getByLabel("Go to step").fill(String(step));
    const shown = `[aria-label="At step ${step.toLocaleString("en")}"] .moment[aria-busy="false"]`;
    await untilShown(`the variables and the offer at step ${step}`, shown, () => page.keyboard.press("Enter"));
  }
  await page.getByRole("button", { name: "Roll back" }).click();
  await untilShown("what a rollback to step 2 would do", '[aria-label="Will be restored"] >> text=step 2', () =>
    page.getByLabel("To step", { exact: true }).fill("2"),
  );
  await page.keyboard.press("Escape");
  figure("elements in the page", await page.locator("*").count(), "");
  const { usedSize } = await (await page.context().newCDPSession(page)).send("Runtime.getHeapUsage");
  figure("the page's heap", usedSize / 2 ** 20, "MiB");

  console.log("An argument of 1 MiB");
  await agent.client.callTool({ name: "echo", arguments: { text: "some words here ".repeat(2 ** 16) } });
  const step = lastStep();
  await untilShown("opening its step", ".remainder", () => page.goto(`/runs/watched?step=${step}`));
  await untilShown("Show all", ".reader .piece", () => page.getByRole("button", { name: "Show all" }).click());
  await scroll(".reader", 500);
} finally {
  await Promise.all([browser.close(), agent.client.close()]);
  pawl("daemon", "stop");
}
