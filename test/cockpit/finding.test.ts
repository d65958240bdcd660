import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { lengthen } from "../support/lengthen.js";
import { modelEndpoint } from "../support/model-endpoint.js";
import { button, describeCockpit, region, textOf } from "./cockpit.js";

const SHOP = {
  name: "shop",
  rules: [{ name: "small", calls: "up.write", require: [{ that: "args.amount < 100", else: "That is too much." }] }],
  states: { open: { tools: { look: { use: "up.echo" }, pay: { use: "up.write" } } } },
};
const endpoint = await modelEndpoint(() => ({ text: "Nothing to do." }));
afterAll(endpoint.close);
const model = { provider: "openai-compatible", model: "scripted", url: endpoint.url };
const PAIR = { name: "pair", models: { quick: model, careful: model }, states: { waiting: { kind: "handoff" } } };
const workflows = (box) => [box.workflow(SHOP, "shop.json"), box.workflow(PAIR, "pair.json")];

const SIGNED_OUT = { storageState: undefined };
const link = (within, name) => within.getByRole("link", { name, exact: true });
const field = (within, name) => within.getByLabel(name, { exact: true });
const textsOf = (locator) => expect.poll(() => locator.allTextContents());
const addressOf = (page) => expect.poll(() => decodeURIComponent(page.url().replace(/^http:\/\/[^/]+/, "")));
const scrollOf = (page) => expect.poll(() => page.evaluate("scrollY"));

describeCockpit(
  "finding things",
  (cockpit) => {
    const api = async (path, body, token) => {
      const headers = { authorization: `Bearer ${token ?? (await cockpit.token({ role: "operator" }))}` };
      const response = await fetch(`${cockpit.origin}/api/${path}`, {
        method: "POST",
        headers,
        body: JSON.stringify(body),
      });
      return { status: response.status, body: await response.json() };
    };
    const newLink = async () => (await cockpit.json("web")).url;

    describe("the list of runs", () => {
      const names = (page) => textsOf(page.locator("td.run"));
      const jobs = (from, to) => Array.from({ length: from - to + 1 }, (_, index) => `Job-${from - index}`);

      beforeAll(async () => {
        const retired = cockpit.workflow({ name: "retired", states: { done: { final: "success" } } }, "retired.json");
        await cockpit.json("run", retired, "--goal", "Rest.", "--run", "100%41_Été");
        const [ada, bob] = await Promise.all(["ada", "bob"].map((name) => cockpit.token({ role: "operator", name })));
        for (let number = 1; number <= 55; number++) {
          const goal = { workflow: "pair", goal: "Wait.", model: "quick", run: `Job-${number}` };
          await api("goals", goal, number === 7 ? ada : bob);
        }
      });

      test("is searched by name, id and caller, and offers every workflow that has runs or is hosted", async () => {
        const page = await cockpit.open("/");
        await textsOf(field(page, "Workflow").locator("option")).toEqual([
          "All workflows",
          "desk",
          "pair",
          "retired",
          "shop",
        ]);
        const { id } = await cockpit.json("show", "Job-3");
        for (const [text, expected] of [
          ["JOB-5", [...jobs(55, 50), "Job-5"]],
          ["%41_éTÉ", ["100%41_Été"]],
          ["job_5", []],
          [id.slice(0, 10), ["Job-3"]],
        ]) {
          await field(page, "Search runs").fill(text);
          await addressOf(page).toBe(`/?search=${text}`);
          await names(page).toEqual(expected);
        }
        await page.goBack();
        await expect.poll(() => field(page, "Search runs").inputValue()).toBe("");

        await field(page, "Caller").fill("ada");
        await names(page).toEqual(["Job-7"]);
        await textOf(page.locator("td.caller")).toBe("ada");
      });

      test("has newer and older pages, and Back returns to the filters, the page and the place on it", async () => {
        const page = await cockpit.open("/?search=job");
        await link(page, "Older").click();
        await names(page).toEqual(jobs(30, 6));
        await scrollOf(page).toBe(0);
        await link(page, "Older").click();
        await names(page).toEqual(jobs(5, 1));
        await page.reload();
        await link(page, "Newer").click();
        await names(page).toEqual(jobs(30, 6));

        await page.evaluate("scrollTo(0, 400)");
        await link(page, "Job-12").click();
        await region(page, "Timeline").waitFor();
        await scrollOf(page).toBe(0);
        // Nothing is cached after this, so the list has no height until it is read.
        await page.reload();
        await page.goBack();
        await names(page).toEqual(jobs(30, 6));
        await scrollOf(page).toBe(400);

        await link(page, "Newer").click();
        await names(page).toEqual(jobs(55, 31));
        await addressOf(page).toBe("/?search=job");
      });
    });

    describe("the search for calls", () => {
      const hits = (page) => page.locator(".hit");
      const picked = (page) => textOf(page.getByRole("option", { selected: true }).filter({ visible: true }));

      test("finds calls across runs by the route's parameters, in pages, and leads to the step and back", async () => {
        const [first, second] = await Promise.all(["first", "second"].map((run) => cockpit.agent(run, "shop")));
        await first.call("pay", { amount: 500, note: "<b>Parcel</b>" });
        for (let order = 1; order <= 30; order++) await second.call("look", { note: `parcel-${order}` });

        const page = await cockpit.open("/search?workflow=shop&rule=small&text=parcel");
        await textsOf(hits(page)).toEqual([
          expect.stringMatching(/Refused pay.*<b>Parcel<\/b>.*first, step 2.*too much/),
        ]);
        await hits(page).click();
        await picked(page).toMatch(/^2Refused pay/);

        await page.goto("/search?limit=20");
        await field(page, "Search calls").fill("PARCEL");
        await addressOf(page).toBe("/search?limit=20&text=PARCEL");
        await field(page, "Outcome").selectOption("Succeeded");
        await addressOf(page).toBe("/search?limit=20&text=PARCEL&outcome=success");
        await link(page, "Older").click();
        await expect.poll(() => hits(page).count()).toBe(10);
        await link(page, "Newer").click();
        await expect.poll(() => hits(page).count()).toBe(20);
        await page.evaluate("scrollTo(0, 300)");
        await hits(page).filter({ hasText: "parcel-20" }).click();
        await picked(page).toContain("parcel-20");
        await page.goBack();
        await scrollOf(page).toBe(300);

        await field(page, "Since").fill("lately");
        await page.keyboard.press("Enter");
        await textOf(page.getByRole("alert")).toContain("expected an age such as 7d");
      });

      test("finds a call among 5,000 events of a run, and steps between its refusals, without loading them", async () => {
        const [agent, other] = await Promise.all(["haystack", "other"].map((run) => cockpit.agent(run, "shop")));
        await agent.call("look", { note: "hay" });
        await agent.call("pay", { amount: 300 });
        await lengthen(cockpit.ledgerPath, "haystack", 2000, cockpit.env);
        await agent.call("look", { note: "needle" });
        await other.call("pay", { amount: 400, note: "needle" });
        await agent.call("pay", { amount: 200 });
        await lengthen(cockpit.ledgerPath, "haystack", 3000, cockpit.env);
        const page = await cockpit.open("/runs/haystack");
        let pagesRead = 0;
        page.on("request", (request) => request.url().includes("/events") && pagesRead++);

        await button(page, "Next refusal").click();
        await picked(page).toMatch(/^3Refused pay/);
        await button(page, "Next refusal").click();
        await picked(page).toMatch(/^2005Refused pay/);
        await button(page, "Next refusal").click();
        await page.getByText("There is no later refusal.").waitFor();
        await button(page, "Previous refusal").click();
        await picked(page).toMatch(/^3Refused pay/);

        await field(page, "Search this run").fill("needle");
        await textsOf(hits(page)).toEqual([expect.stringContaining("Step 2,004")]);
        await hits(page).click();
        await picked(page).toMatch(/^2004Called look/);
        await page.goBack();
        await picked(page).toMatch(/^3Refused pay/);
        expect(await hits(page).count()).toBe(1);

        await button(page, "End the search").click();
        await button(page, "Filters").click();
        await field(page, "Rule").fill("small");
        await textsOf(hits(page).locator(".place")).toEqual(["Step 2,005", "Step 3"]);
        expect(pagesRead).toBeLessThan(15);
      });
    });

    describe("signing in", () => {
      const door = (page) => page.getByRole("heading", { name: "Sign in to the cockpit" }).waitFor();
      const giveToken = async (page, token) => {
        await page.getByLabel("Or give your token").fill(token);
        await button(page, "Sign in").click();
      };

      test("keeps the address through a token, the end of that sign-in, and a link from pawl web", async () => {
        const { id, token } = await cockpit.ledger.createToken({ role: "operator", createdAt: Date.now() });
        const page = await cockpit.open("/search?tool=pay", SIGNED_OUT);
        await giveToken(page, token);
        await field(page, "Rule").fill("small");
        await addressOf(page).toBe("/search?tool=pay&rule=small");

        await cockpit.ledger.revokeToken(id);
        await door(page);
        await page.goto(await newLink());
        await addressOf(page).toBe("/search?tool=pay&rule=small");
        await page.goto("/");
        await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
      });

      test("never leads to another origin", async () => {
        // Read as a relative address, this path names the same daemon under another origin.
        const address = `${cockpit.origin}//localhost:${new URL(cockpit.origin).port}/`;
        const page = await cockpit.open(address, SIGNED_OUT);
        await door(page);
        await page.goto(await newLink());
        await page.getByText("There is no such page").waitFor();
        expect(page.url()).toBe(address);
      });

      test("explains a spent or wrong link, keeps the address meanwhile, and lets in whoever is signed in", async () => {
        const spent = await newLink();
        await fetch(spent, { redirect: "manual" });
        const page = await cockpit.open("/inbox", SIGNED_OUT);
        await door(page);
        for (const address of [spent, "/sign-in?code=wrong"]) {
          expect((await page.goto(address)).status()).toBe(401);
          await textOf(page.getByRole("main")).toMatch(/link no longer works.*Run pawl web/);
        }
        await giveToken(page, await cockpit.token({ role: "operator" }));
        await addressOf(page).toBe("/inbox");

        await page.goto(spent);
        await page.getByRole("heading", { name: "Runs", exact: true }).waitFor();
        await addressOf(page).toBe("/");
      });
    });

    describe("the goal dialog", () => {
      const openDialog = async () => {
        const page = await cockpit.open("/");
        await button(page, "Start a goal").click();
        return { page, dialog: page.getByRole("dialog") };
      };

      test("offers the workflows that have a model, and their models, and refuses a blank goal", async () => {
        const { page, dialog } = await openDialog();
        await textsOf(field(dialog, "Workflow").locator("option")).toEqual(["desk", "pair"]);
        await field(dialog, "Workflow").selectOption("pair");
        await textsOf(field(dialog, "Model").locator("option")).toEqual(["quick", "careful"]);
        await field(dialog, "Model").selectOption("careful");
        await field(dialog, "Name of the run").fill(" chosen ");
        await field(dialog, "Goal").fill(" \n ");
        await button(dialog, "Start").click();
        await textOf(dialog.getByRole("alert")).toContain("The goal is blank.");

        await field(dialog, "Goal").fill("Wait.");
        await button(dialog, "Start").click();
        await region(page, "Timeline").waitFor();
        const [run] = await cockpit.ledger.listRuns({ name: "chosen" });
        expect(run.body).toMatchObject({ goal: "Wait.", model: "careful" });
      });

      test("says when a run of the name exists, finished or not, and leaves it as it is", async () => {
        const goal = { workflow: "pair", goal: "Wait.", model: "careful" };
        const { body: waiting } = await api("goals", { ...goal, run: "waiting" });
        const { body: finished } = await api("goals", { ...goal, run: "finished" });
        await api("runs/finished/cancel", {});
        const { page, dialog } = await openDialog();
        await field(dialog, "Workflow").selectOption("pair");
        await field(dialog, "Goal").fill("Wait.");
        for (const name of ["waiting", "finished"]) {
          await field(dialog, "Name of the run").fill(name);
          await button(dialog, "Start").click();
          await link(dialog, `Open the existing run ${name}`).waitFor();
          await textOf(dialog.getByRole("alert")).toContain("Nothing was started");
        }
        expect(await cockpit.ledger.head(waiting.id)).toMatchObject({ step: waiting.step });
        await dialog.getByRole("link").click();
        await addressOf(page).toBe(`/runs/${finished.id}`);

        const again = await api("goals", { ...goal, run: "finished" });
        expect(again).toMatchObject({ status: 201, body: { id: finished.id, started: false } });
      });
    });
  },
  { workflows },
);
