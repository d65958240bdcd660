import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import { button, describeCockpit, textOf } from "./cockpit.js";

const asking = (more = {}) => ({ use: "up.write", approval: { by: "operator", wait: "0s", ...more } });

const BANK = {
  name: "bank",
  vars: { receipt: "", customer: "" },
  states: {
    open: {
      tools: {
        pay: asking(),
        hurry: asking({ expires: "4s" }),
        wire: asking({ from: ["finance"], count: 2 }),
        write: { use: "up.write" },
        book: { use: "up.write", set: { receipt: "${{ result.receipt }}" } },
        escalate: {
          input: { type: "object", properties: { who: { type: "string" }, why: { type: "string" } } },
          set: { customer: "${{ args.who }}" },
          goto: "review",
        },
      },
    },
    review: {
      kind: "handoff",
      instructions: "A supervisor calls ${{ vars.customer }} back.",
      tools: { hand_back: { by: "operator", goto: "open" }, refer: { by: "operator", goto: "audit" } },
    },
    audit: { tools: { send_to_the_auditor: { by: "operator" }, close_the_audit: { by: "operator", goto: "open" } } },
  },
};

/** Not a crash: these tests share a server, and after each crash it would be away for longer. */
const IN_DOUBT = { rpc_error: -32603 };
const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
const cardOf = (page, text) => page.getByRole("article").filter({ hasText: text });
const dialogOf = (page) => page.getByRole("dialog");
const focusOf = (page) => expect.poll(() => page.evaluate(() => document.activeElement.tagName));

/** Where each of these is on the page, hidden ones included. */
const placesOf = (page, selector = "article, article footer button") =>
  page.locator(selector).evaluateAll((all) =>
    all.map((one) => {
      const { x, y, width, height } = one.getBoundingClientRect();
      return [x + scrollX, y + scrollY, width, height].map(Math.round).join();
    }),
  );

function postsOf(page) {
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1)));
  return posts;
}

/** Its touches are sent at once and carry their own times, so that a busy machine can't make a long press of one. */
async function doubleTap(page, target) {
  await target.tap({ trial: true });
  const { x, y, width, height } = await target.boundingBox();
  const input = await page.context().newCDPSession(page);
  const start = Date.now() / 1000;
  const touch = (type, index) => {
    const touchPoints = type === "touchStart" ? [{ x: x + width / 2, y: y + height / 2 }] : [];
    return input.send("Input.dispatchTouchEvent", { type, touchPoints, timestamp: start + index * 0.05 });
  };
  await Promise.all(["touchStart", "touchEnd", "touchStart", "touchEnd"].map(touch));
}

/** Keeps a page from learning of changes to the inbox until it acts, as when it loses a race by a moment. */
async function lagBehind(page) {
  const acted = page.waitForResponse((response) => response.request().method() === "POST");
  await page.route("**/api/inbox", (route) => acted.then(() => route.continue()).catch(() => {}));
}

describeCockpit(
  "decisions",
  (cockpit) => {
    const tokenOf = (name, role = "approver", groups = ["finance"]) => cockpit.token({ role, name, groups });
    const clientOf = (name, role = "operator", groups = ["finance"]) => cockpit.client({ role, name, groups });
    const agentOf = (run) => cockpit.agent(run, "bank");
    const signedIn = async (name, path, options) => {
      const page = await cockpit.open(path, { storageState: undefined, ...options });
      await page.getByLabel("Or give your token").fill(await tokenOf(name));
      await button(page, "Sign in").click();
      return page;
    };

    afterEach(() => cockpit.emptyInbox());

    describe("nothing moves under the pointer", () => {
      test("a click on a card that was just denied pays nothing, and the card stays until it is cleared", async () => {
        const [agent, olga] = await Promise.all([agentOf("slide"), clientOf("olga")]);
        const small = await agent.call("pay", { amount: 5 });
        await agent.call("pay", { amount: 99_999 });
        const page = await cockpit.open("/inbox");
        await button(page, "Approve").first().hover();
        const [before, posts] = [await placesOf(page), postsOf(page)];

        await olga.deny(small.approval, "Not today.");
        await textOf(page.getByRole("article").first()).toContain("Denied by olga. “Not today.”");
        await page.mouse.down();
        await page.mouse.up();
        expect(await placesOf(page)).toEqual(before);

        await button(page, "Clear closed cards").click();
        await textOf(page.getByRole("article")).toContain("99999");
        await focusOf(page).toBe("MAIN");
        expect(posts).toEqual([]);
      });

      test.for([
        ["a desktop", {}],
        ["a phone", PHONE],
      ])("on %s, cards of every kind come and close around the others", async ([size, options]) => {
        const olga = await clientOf("olga");
        const page = await cockpit.open("/inbox", options);
        let places = [];
        const expectSteady = async (text) => {
          await page.getByText(text).waitFor();
          const now = await placesOf(page);
          expect(now.slice(0, places.length), text).toEqual(places);
          places = now;
        };
        const [frozen, handed, unsure, paying] = ["frozen", "handed", "unsure", "paying"].map(
          (run) => `${run} ${size}`,
        );

        await (await agentOf(frozen)).call("write");
        await olga.freeze(frozen, "Under audit.");
        await expectSteady("Under audit.");
        await (await agentOf(handed)).call("escalate", { who: "Ada" });
        await expectSteady("A supervisor calls Ada back.");
        await (await agentOf(unsure)).call("write", IN_DOUBT);
        await expectSteady("no answer was recorded");
        const payer = await agentOf(paying);
        const wire = await payer.call("wire", { to: "Iceland" });
        await expectSteady("Iceland");
        await payer.call("hurry", { to: "Japan" });
        await expectSteady("Japan");

        await button(cardOf(page, "Iceland"), "Approve").click();
        await expectSteady("needs a named person");
        await (await clientOf("Bartholomew Featherstonehaugh", "approver")).approve(wire.approval);
        await expectSteady("so far Bartholomew");
        await olga.resume(frozen);
        await expectSteady("Resumed by olga.");
        await olga.act(handed, "hand_back");
        await expectSteady("Moved on by olga.");
        await olga.resolve(unsure, { done: false });
        await expectSteady("Settled as not done by olga.");
        await expectSteady("Expired.");
        await olga.cancel(paying);
        await expectSteady("The run was cancelled by olga.");
      });

      test("on a run's page, a card that comes while the pointer is on the timeline goes below it", async () => {
        const [agent, olga] = await Promise.all([agentOf("watched"), clientOf("olga")]);
        await agent.call("pay", { to: "Kenya" });
        const page = await cockpit.open("/runs/watched");
        await page.getByRole("option").first().hover();
        const places = () => placesOf(page, ".run-page article, .panels");
        const before = await places();

        await agent.call("escalate", { who: "Ada", why: "She is upset." });
        await page.getByText("Withdrawn, as").waitFor();
        await textOf(cardOf(page, "A supervisor calls Ada back.")).toMatch(/call of escalate.*She is upset\./);
        expect(await places()).toEqual(before);
        await button(page, "1 waiting below").click();
        await focusOf(page).toBe("ARTICLE");
        await olga.resume("watched", "open");
        await page.getByText("Resumed by olga.").waitFor();
      });

      test("on a phone, a run's header keeps its height whatever it has to offer", async () => {
        const [agent, olga] = await Promise.all([agentOf("header"), clientOf("olga")]);
        await agent.call("pay", { to: "Mali" });
        const page = await cockpit.open("/runs/header", PHONE);
        await page.getByText("Mali").first().waitFor();
        const before = await placesOf(page, ".run-header");

        await agent.call("escalate", { who: "Ada" });
        await button(cardOf(page, "calls Ada back"), "hand_back").waitFor();
        expect(await placesOf(page, ".run-header")).toEqual(before);
        await olga.resume("header", "audit");
        await button(page.locator(".run-header"), "send_to_the_auditor").waitFor();
        expect(await placesOf(page, ".run-header")).toEqual(before);
      });

      test("the notice that the daemon is gone takes no room, and an approver gets it too", async () => {
        await (await agentOf("outage")).call("wire", { to: "Laos" });
        const page = await signedIn("ada", "/inbox");
        await page.getByText("Laos").waitFor();
        const before = await placesOf(page);
        await page.route("**/api/inbox", (route) => route.abort());
        await textOf(page.getByRole("alert")).toContain("Reconnecting");
        expect(await placesOf(page)).toEqual(before);
      });
    });

    describe("a decision that lost a race", () => {
      test("a denial says who approved, keeps its reason, and the command says the same", async () => {
        const [agent, olga] = await Promise.all([agentOf("late denial"), clientOf("olga")]);
        const { approval } = await agent.call("pay", { amount: 5 });
        const page = await cockpit.open(`/approvals/${approval}`);
        await page.getByLabel("Reason for a denial").fill("Too much.");
        await lagBehind(page);
        await olga.approve(approval);

        await button(page, "Deny").click();
        const words = "Already approved by olga. Your denial did not apply.";
        await textOf(page.getByRole("alert")).toContain(words);
        await focusOf(page).toBe("ARTICLE");
        expect(await page.getByRole("textbox", { name: "Reason for a denial" }).inputValue()).toBe("Too much.");
        expect(await cockpit.pawl("deny", approval)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
      });

      test("a dialog outlives its doubt, and does not settle the next one", async () => {
        const [agent, olga] = await Promise.all([agentOf("two doubts"), clientOf("olga")]);
        await agent.call("write", { ...IN_DOUBT, n: 1 });
        const page = await cockpit.open("/runs/two doubts");
        await button(page, "It happened").click();
        await page.getByLabel("Its result, as JSON").fill('{"id": 7}');
        await olga.resolve("two doubts", { done: false });
        await agent.call("write", { ...IN_DOUBT, n: 2 });
        await expect.poll(() => page.locator("article").count()).toBe(2);

        await button(page, "Settle as done").click();
        await textOf(dialogOf(page)).toContain("Already settled as not done by olga. Your answer did not apply.");
        expect(await page.getByLabel("Its result, as JSON").inputValue()).toBe('{"id": 7}');
        expect((await olga.run("two doubts")).doubts).toMatchObject([{ arguments: { n: 2 } }]);
        await button(page, "Go back").click();
        await focusOf(page).toBe("ARTICLE");
      });

      test("a dialog does not resume a later freeze, or act in a later handoff", async () => {
        const [agent, olga] = await Promise.all([agentOf("again"), clientOf("olga")]);
        await agent.call("write");
        await olga.freeze("again", "First.");
        const page = await cockpit.open("/runs/again");
        await button(page, "Resume").click();
        await olga.resume("again");
        await olga.freeze("again", "Second.");
        await page.locator("article", { hasText: "Second." }).waitFor();
        await button(page, "Resume run").click();
        await textOf(dialogOf(page)).toContain("Already resumed by olga. Your request did not apply.");
        await button(page, "Go back").click();

        expect((await olga.run("again")).frozen).toBe("Second.");
        await olga.resume("again");
        await agent.call("escalate", { who: "Ada" });
        await button(page, "hand_back").click();
        await olga.act("again", "hand_back");
        await agent.call("escalate", { who: "Bob" });
        await page.locator("article", { hasText: "calls Bob back" }).waitFor();
        await button(page, "Call the tool").click();
        await textOf(dialogOf(page)).toContain("Already moved on by olga. Your call did not apply.");
        expect((await olga.run("again")).state).toEqual(["review"]);
      });

      test("of two people who resume one handoff at once, one is told of the other", async () => {
        const [agent, ...operators] = await Promise.all([agentOf("at once"), clientOf("olga"), clientOf("otto")]);
        await agent.call("escalate", { who: "Ada" });
        const [{ item }] = (await operators[0].inbox()).handoffs;
        const answers = await Promise.all(
          operators.map((one) => one.resume("at once", "open", item).catch((no) => no)),
        );
        expect(answers.map(({ message }) => message).sort()).toEqual([
          expect.stringMatching(/^Already resumed by o(lga|tto)\./),
          "Resumed.",
        ]);
      });
    });

    test("settling as done asks for a result that is read, and takes one that would freeze the run only if told to", async () => {
      const [agent, olga] = await Promise.all([agentOf("result"), clientOf("olga")]);
      const page = await cockpit.open("/inbox");
      const settle = async (result) => {
        await page.getByLabel("Its result, as JSON").fill(result);
        await button(page, "Settle as done").click();
      };
      await agent.call("book", { ...IN_DOUBT, n: 1 });
      await button(page, "It happened").click();
      await settle(" ");
      await textOf(dialogOf(page)).toMatch(/reads result\.receipt.*needs the result/);
      await settle('{"receipt": "R-1"}');
      await textOf(page.getByRole("status")).toBe("Settled as done.");
      expect(await olga.run("result")).toMatchObject({ status: "active", vars: { receipt: "R-1" } });

      await agent.call("book", { ...IN_DOUBT, n: 2 });
      // The first card keeps its buttons until the page has read that it closed.
      await button(page.getByRole("article").nth(1), "It happened").click();
      for (const result of ["{}", '"R-2"', "null"]) {
        await settle(result);
        await textOf(dialogOf(page).getByRole("alert")).toMatch(/^Nothing was settled.*It reads result\.receipt/);
        expect(await olga.run("result")).toMatchObject({ status: "in_doubt" });
      }
      await page.getByLabel("If the workflow can't use it").selectOption("settle");
      await settle("{}");
      await textOf(page.getByRole("status")).toMatch(/^The run is now frozen: book was carried out/);
    });

    test.for(["click", "tap", "Enter"])(
      "a double %s sends one request, and its second half does nothing",
      async (how) => {
        const run = `double ${how}`;
        const agent = await agentOf(run);
        await agent.call("write");
        await agent.call("pay", { amount: 5 });
        const page = await cockpit.open(`/runs/${run}?step=1`, how === "tap" ? PHONE : {});
        const posts = postsOf(page);
        const twice = async (name) => {
          if (how === "click") return button(page, name).dblclick({ delay: 40 });
          if (how === "tap") return doubleTap(page, button(page, name));
          // Another key comes between two presses that are meant apart.
          await button(page, name).press("Shift");
          await Promise.all([page.keyboard.press("Enter"), page.keyboard.press("Enter")]);
        };
        const confirm = async (action) => {
          await twice(action);
          await twice(`${action} run`);
        };

        await twice("Approve");
        await page.getByText("Approved by").waitFor();
        await focusOf(page).toBe("ARTICLE");
        for (const action of ["Freeze", "Resume"]) {
          await confirm(action);
          await dialogOf(page).waitFor({ state: "hidden" });
          await focusOf(page).not.toBe("BODY");
        }
        await confirm("Roll back");
        await textOf(dialogOf(page).getByRole("alert")).toMatch(/would pass the write.*leave the writes done/);
        expect(await dialogOf(page).textContent()).not.toMatch(/--\w|pawl /);
        expect(posts).toEqual(["approve", "freeze", "resume", "rollback"]);
      },
    );

    test("a double click on Start starts one run, and on Sign in signs in once", async () => {
      const page = await cockpit.open("/", { storageState: undefined });
      const posts = postsOf(page);
      await page.getByLabel("Or give your token").fill(await tokenOf("olga", "operator"));
      await button(page, "Sign in").dblclick();
      await button(page, "Start a goal").click();
      await page.getByLabel("Goal", { exact: true }).fill("Sort the post.");
      await page.getByLabel("Name of the run").fill("started once");
      await button(page, "Start").dblclick();
      await page.getByRole("heading", { name: "started once" }).waitFor();
      // Or its handoff would reach the inbox during the next test.
      await page.getByText("Waits for a person").waitFor();
      await focusOf(page).not.toBe("BODY");
      expect(posts).toEqual(["sign-in", "goals"]);
    });

    test("a coding agent's edit is approved as a diff, and its command as a command", async () => {
      const tools = { edit: { use: "ide.edit", approval: {} }, shell: { use: "ide.shell", approval: {} } };
      const definition = { name: "coding", servers: { ide: { type: "client" } }, states: { open: { tools } } };
      const file = cockpit.workflow(definition, "coding.json");
      const server = await cockpit.connect(file, { flags: [] });
      onTestFinished(server.close);
      const hook = (tool_name, tool_input) => {
        const event = { session_id: "chat", cwd: cockpit.folder, hook_event_name: "PreToolUse", tool_name, tool_input };
        return cockpit.pawl("hook", "claude-code", file, { input: JSON.stringify(event) });
      };
      await hook("Edit", { file_path: "limit.js", old_string: "max = 5", new_string: "max = 99999" });
      await hook("Bash", { command: "npm publish" });

      const page = await signedIn("ada", "/inbox", PHONE);
      await textOf(cardOf(page, "limit.js")).toContain("- max = 5+ max = 99999");
      await textOf(page.getByRole("figure", { name: "Command" })).toBe("npm publish");
    });

    test("an approver signs on a phone, and learns what became of their approvals and of no others", async () => {
      const [agent, bob, sam] = await Promise.all([
        agentOf("phone"),
        clientOf("bob", "approver"),
        clientOf("sam", "approver", ["sales"]),
      ]);
      const { approval } = await agent.call("wire", { iban: "X".repeat(200), password: "opensesame1" });
      const page = await signedIn("ada", "/", PHONE);
      const card = page.getByRole("article");
      await textOf(card).toMatch(/Only an operator can read it.*Asked for by .*so far nobody\.2 more needed/);
      expect((await button(card, "Approve").boundingBox()).height).toBeGreaterThanOrEqual(44);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
      const listed = await cockpit.pawl("approvals", "--url", cockpit.origin, "--token", await tokenOf("bob"));
      expect(listed.stdout).toContain("Only an operator can read it.");
      expect(listed.stdout).not.toContain("--reveal");

      await button(card, "Approve").tap();
      await textOf(card).toMatch(/so far ada\.1 more needed.*You have signed/);
      await bob.deny(approval);
      await textOf(card).toContain("Denied by bob.");
      await expect(sam.closure(`approval:${approval}`)).rejects.toMatchObject({ status: 404 });
      const { freeze } = (await (await clientOf("olga")).freeze("phone")).run;
      await expect(bob.closure(freeze.item)).rejects.toMatchObject({ status: 404 });
    });
  },
  { workflows: (box) => [box.workflow(BANK, "bank.json")] },
);
