import { afterEach, describe, expect, test } from "vitest";
import { lengthen } from "../support/lengthen.js";
import { button, describeCockpit, PATIENT, region, textOf } from "./cockpit.js";

describeCockpit("the cockpit", (cockpit) => {
  afterEach(() => cockpit.emptyInbox());

  describe("the inbox", () => {
    test("a client's call waits, is approved in the page, and goes through once", async () => {
      const [page, agent] = await Promise.all([cockpit.open("/inbox"), cockpit.desktopAgent("approve")]);
      await page.getByText("Nothing waits for you").waitFor();

      const answer = agent.call("send", { to: "ada", amount: 12 }, PATIENT);
      const card = page.getByRole("article");
      await textOf(card).toContain("Send ada?");
      expect(await card.locator("dt, dd").allTextContents()).toEqual(
        expect.arrayContaining(["to", "ada", "amount", "12"]),
      );
      await expect.poll(() => page.title()).toBe("(1) Inbox · Pawl");
      expect(cockpit.sent()).toEqual([]);

      await button(card, "Approve").click();
      expect(await answer).toMatchObject({ outcome: "success" });
      expect(cockpit.sent()).toEqual([{ to: "ada", amount: 12 }]);
      await page.getByText("Nothing waits for you").waitFor();
    });

    test("approvers follow a link, sign in with their tokens, and have nothing but their approvals", async () => {
      const answer = (await cockpit.agent("two people")).call("refund", { amount: 7 }, PATIENT);
      await expect.poll(() => cockpit.json("approvals")).toHaveLength(1);
      const [{ id }] = await cockpit.json("approvals");
      for (const [name, soFar] of Object.entries({ ada: "nobody", bob: "ada" })) {
        const page = await cockpit.open(`/approvals/${id}`, { storageState: undefined });
        await page
          .getByLabel("Or give your token")
          .fill(await cockpit.token({ role: "approver", name, groups: ["finance"] }));
        await button(page, "Sign in").click();
        await textOf(page.getByRole("article")).toContain(`2 people of finance; so far ${soFar}`);
        expect(await page.locator('a[href="/"], a[href^="/runs"]').count()).toBe(0);
        await button(page, "Approve").click();
        await page.getByText(name === "ada" ? "so far ada" : "Approved by bob.").waitFor();
      }
      expect(await answer).toMatchObject({ outcome: "success" });
    });

    test("a change without the CSRF token is refused, and a denial tells the client its reason", async () => {
      const [page, agent] = await Promise.all([cockpit.open("/inbox"), cockpit.agent("deny")]);
      const answer = agent.call("send", { to: "eve" }, PATIENT);
      await button(page, "Approve").waitFor();

      const status = await page.evaluate(async () => {
        const [{ id }] = await (await fetch("/api/approvals")).json();
        return (await fetch(`/api/approvals/${id}/approve`, { method: "POST" })).status;
      });
      expect(status).toBe(403);

      await page.getByLabel("Reason for a denial").fill("Not to her.");
      await button(page, "Deny").click();
      expect(await answer).toMatchObject({ code: "denied", text: expect.stringContaining("Not to her.") });
      expect(cockpit.sent()).not.toContainEqual({ to: "eve" });
    });

    test("what is hidden as a secret is said to be, and can be revealed", async () => {
      const [page, agent] = await Promise.all([cockpit.open("/inbox"), cockpit.agent("reveal")]);
      const answer = agent.call("send", { to: "bob", password: "opensesame1" }, PATIENT);
      const card = page.getByRole("article");
      await textOf(card).toContain("Part of this call is hidden");
      expect(await card.textContent()).not.toContain("opensesame1");
      await button(card, "Reveal").click();
      await textOf(card).toContain("opensesame1");
      await button(card, "Deny").click();
      await answer;
    });

    test("a call in doubt and a handoff are settled, and a refused form keeps what was typed", async () => {
      const [page, agent] = await Promise.all([cockpit.open("/inbox"), cockpit.agent("settle")]);
      expect(await agent.call("write", { crash: true })).toMatchObject({ status: "in_doubt" });
      await button(region(page, "Calls in doubt"), "It happened").click();
      await button(page, "Settle as done").click();
      await page.getByText("Nothing waits for you").waitFor();

      await agent.call("escalate");
      await button(region(page, "Handoffs"), "settle").click();
      await page.getByLabel("note").fill("Called back.");
      await page.getByLabel("credit").fill("80");
      await button(page, "Call the tool").click();
      await textOf(page.getByRole("alert")).toContain("50");
      await page.getByLabel("credit").fill("30");
      await button(page, "Call the tool").click();
      await page.getByText("Nothing waits for you").waitFor();
      expect(await cockpit.json("log", "settle")).toContainEqual(
        expect.objectContaining({
          tool: "settle",
          outcome: "success",
          arguments: { note: "Called back.", credit: 30 },
        }),
      );
    });

    test("a write shows as in doubt when its result is too large, and when its process dies unnoticed", async () => {
      const unhosted = cockpit.workflow(
        { name: "unhosted", states: { open: { allow: ["up.write"] } } },
        "unhosted.json",
      );
      const [page, agent] = await Promise.all([cockpit.open("/inbox"), cockpit.desktopAgent("unsure", unhosted)]);
      const settle = async () => {
        await button(page, "It did not happen").click();
        await button(page, "Settle as not done").click();
        await page.getByText("Nothing waits for you").waitFor();
      };
      await agent.call("pawl_status");
      await page.getByText("Live", { exact: true }).waitFor();

      expect(await agent.call("write", { bytes: 17 << 20 })).toMatchObject({ code: "too_large", status: "in_doubt" });
      await settle();
      const lost = agent.call("write", { hang: true }).catch(() => {});
      await expect.poll(cockpit.sent).toContainEqual({ hang: true });
      process.kill(agent.pid, "SIGKILL");
      await lost;
      await settle();
    });
  });

  describe("a run", () => {
    test("shows the present, and at a picked step the variables and the guard that hid a tool", async () => {
      const agent = await cockpit.agent("history");
      for (const tool of ["close", "verify", "close"]) await agent.call(tool);
      const page = await cockpit.open("/runs/history");
      const lit = () => expect.poll(() => page.locator("[data-active] .title").allTextContents());
      await lit().toEqual(["closing", "last_words"]);
      await textOf(region(page, "On offer")).toContain("finish");

      await page.getByRole("option", { name: /Refused close/ }).click();
      await page.reload();
      await lit().toEqual(["open"]);
      await textOf(region(page, "Hidden")).toContain("closewhen is false: vars.verified");
      await textOf(region(page, "Variables")).toContain("verifiedfalse");

      await page.getByRole("listbox").press("End");
      await textOf(region(page, "Variables")).toContain("verifiedtrue");
      await page.getByRole("listbox").press("Escape");
      await region(page, "Now").waitFor();
    });

    test("is frozen, resumed, rolled back and cancelled, each only after a question", async () => {
      const agent = await cockpit.agent("steer");
      await agent.call("verify");
      const page = await cockpit.open("/runs/steer?step=1");
      const confirm = async (action) => {
        await button(page, action).click();
        await button(page, `${action} run`).click();
        await page.getByRole("dialog").waitFor({ state: "hidden" });
      };

      await button(page, "Cancel").click();
      await page.getByRole("dialog").press("Escape");
      await page.getByRole("dialog").waitFor({ state: "hidden" });
      await confirm("Freeze");
      expect(await agent.call("echo")).toMatchObject({ status: "frozen", code: "not_offered" });
      await confirm("Resume");
      expect(await agent.names()).toContain("close");
      await confirm("Roll back");
      expect(await agent.names()).not.toContain("close");
      await confirm("Cancel");
      expect(await agent.call("echo")).toMatchObject({ status: "cancelled" });

      await button(page, "Roll back").click();
      const dialog = page.getByRole("dialog");
      await textOf(dialog).toContain("The run has ended, and this revives it.");
      await dialog.getByLabel("Writes since then").selectOption("undo");
      await dialog.getByLabel("Afterwards").selectOption("ended");
      await button(page, "Roll back run").click();
      await page.getByText("The run's status stays cancelled.").waitFor();
    });

    test("of 20,000 events draws only the rows in view, and reaches any step", async () => {
      const agent = await cockpit.agent("long");
      await agent.call("echo", { word: "early" });
      await lengthen(cockpit.ledgerPath, "long", 20_000, cockpit.env);
      const page = await cockpit.open("/runs/long");
      await page.getByRole("option", { name: /^20002 Called echo/ }).waitFor();

      await agent.call("echo", { word: "late" });
      await page.getByRole("option", { name: /^20003 .*late/ }).waitFor();
      await page.getByLabel("Go to step").fill("777");
      await page.keyboard.press("Enter");
      await textOf(page.getByRole("option", { selected: true })).toMatch(/^777Called echo/);
      expect(await page.getByRole("option").count()).toBeLessThan(100);
    });
  });

  describe("text from a model", () => {
    test("stays text, with its controls spelt out, wherever it is shown", async () => {
      const markup = '<img src="/x" onerror="alert(1)">[pay](/y)';
      const agent = await cockpit.agent("hostile");
      const answer = agent.call(
        "send",
        {
          to: `${markup}\u202efdp.exe\u001b[2J${"\u0301".repeat(4)}`,
          "na\u200bme": { deep: "\u2066" },
        },
        PATIENT,
      );
      const page = await cockpit.open("/inbox");
      const expectPlain = async (place) => {
        await textOf(place).toContain(`${markup}\\u202efdp.exe\\u001b[2J${"\\u0301".repeat(4)}`);
        await textOf(place).toContain("na\\u200bme");
        expect(await page.locator("main").textContent()).not.toMatch(/\p{Cf}|(?!\n)\p{Cc}/u);
        expect(await page.locator('main img, a[href="/y"]').count()).toBe(0);
      };
      await expectPlain(page.getByRole("article"));

      await page.getByRole("link", { name: "hostile" }).click();
      await page.getByRole("option", { name: /Asked to approve/ }).click();
      await expectPlain(region(page, "Event"));
      await button(page, "Deny").click();
      await answer;
    });

    test("of 1 MiB hides no other argument, says what it holds back, and can be read to its end on a phone", async () => {
      const body = `${"lorem ipsum ".repeat(87_381)}END!`;
      const agent = await cockpit.agent("huge");
      const answer = agent.call("send", { body, to: "grace" }, PATIENT);
      const page = await cockpit.open("/inbox", { viewport: { width: 375, height: 700 } });
      const card = page.getByRole("article");
      await textOf(card).toContain("Showing 1,200 of 1,048,576 characters.");
      expect(await card.locator("dd").allTextContents()).toContain("grace");

      await button(card, "Show all").click();
      const reader = region(card, "The whole text");
      const readTheEnd = async () => {
        await reader.press("End");
        return reader.textContent();
      };
      await expect.poll(readTheEnd).toMatch(/END!$/);
      expect((await card.textContent()).length).toBeLessThan(20_000);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

      await button(card, "Approve").click();
      expect(await answer).toMatchObject({ outcome: "success" });
    });
  });

  describe("the list of runs", () => {
    test("is live, and filtered and paged by its address", async () => {
      const workflow = cockpit.workflow({ name: "crowd", states: { idle: {} } }, "crowd.json");
      const agent = await cockpit.connect(workflow, { flags: ["--tools", "fixed"] });
      const page = await cockpit.open("/?workflow=crowd");
      const rows = () => expect.poll(() => page.locator("tbody tr").count());
      await page.getByText("No runs match").waitFor();

      for (let started = 0; started < 26; started++) await agent.call("pawl_start");
      const newest = await agent.call("pawl_start");
      // The page is full one run earlier, and "Older" then leads elsewhere.
      await page.locator(`a[href="/runs/${newest.run}"]`).waitFor();
      await rows().toBe(25);
      await page.getByRole("link", { name: "Older", exact: true }).click();
      await rows().toBe(2);
      await page.getByLabel("Status").selectOption("Frozen");
      await rows().toBe(0);
      expect(new URL(page.url()).search).toBe("?workflow=crowd&status=frozen");
      await page.goBack();
      await rows().toBe(2);
    });

    test("starts a goal, and opens its run with the model's transcript", async () => {
      const page = await cockpit.open("/");
      await button(page, "Start a goal").click();
      await page.getByLabel("Goal", { exact: true }).fill("Sort the post.");
      await page.getByLabel("Name of the run").fill("post");
      await button(page, "Start").click();
      await page.getByRole("option", { name: /Turn 1 A person should see this/ }).waitFor();
      expect(await cockpit.json("show", "post")).toMatchObject({ goal: "Sort the post." });
    });
  });

  describe("the connection", () => {
    test("the page says when the daemon is gone, and catches up when it is back", async () => {
      const agent = await cockpit.desktopAgent("restart");
      await agent.call("echo");
      const page = await cockpit.open("/runs/restart");
      await page.getByText("Live", { exact: true }).waitFor();

      await cockpit.stopDaemon();
      await textOf(page.getByRole("alert").first()).toContain("Reconnecting");
      await agent.call("verify");
      await cockpit.startDaemonAgain();
      await page.getByRole("option", { name: /Called verify/ }).waitFor();
      await textOf(region(page, "On offer")).toContain("close");

      await button(page, "Freeze").click();
      await button(page, "Freeze run").click();
      await button(page, "Resume").waitFor();
    });

    test("an unknown run gets its error, and after signing out the page says how to sign in", async () => {
      const page = await cockpit.open("/runs/nobody");
      await textOf(page.getByRole("alert")).toMatch(/Could not load the run.*nobody/);

      await button(page, "Sign out").click();
      await button(page.getByRole("dialog"), "Sign out").click();
      await page.getByRole("heading", { name: "Sign in to the cockpit" }).waitFor();
      await page.reload();
      await textOf(page.getByRole("main")).toContain("Run pawl web in a terminal");
    });
  });
});
