import { describe, expect, test } from "vitest";
import { append, event, record, redactor, start } from "./fixtures.js";

const ids = (runs) => runs.map(({ id }) => id);

export function runsSuite(newPlace) {
  describe("runs", () => {
    test("a change that was judged before another run marked its conversation is a conflict", async () => {
      const ledger = await (await newPlace()).open();
      await Promise.all([start(ledger, "reader"), start(ledger, "writer")]);
      const revise = (runId, expected, marks) =>
        append(ledger, runId, [event()], { run: record(), conversations: [{ id: "chat", expected, marks }] });

      expect(await revise("reader", [], ["untrusted"])).toMatchObject({ revision: 2 });
      expect(await revise("writer", [], [])).toBeUndefined();
      expect(Object.fromEntries(await ledger.conversationMarks(["chat", "other"]))).toEqual({
        chat: ["untrusted"],
        other: [],
      });
      expect(await revise("writer", ["untrusted"], ["untrusted"])).toMatchObject({ revision: 2 });
    });

    test("a run reads back as it was committed, whatever characters it holds", async () => {
      const ledger = await (await newPlace()).open();
      const odd = "\0 \ud800 \x01 \udc00 😀 '; ? $1 \\";
      const lease = { holder: odd, expiresAt: 1_800_000_000_000 };
      const run = {
        body: { [odd]: odd, n: 1e21 },
        workflowPath: odd,
        updatedAt: 1_800_000_000_000.5,
        wakeAt: 7,
        lease,
      };
      const create = { workflow: odd, name: odd, owner: "\x01owner" };
      const head = await start(ledger, odd, { create, run, events: [event({ odd }, { actor: odd })] });

      expect(head).toEqual({ revision: 1, step: 1, lease });
      expect(await ledger.head(odd)).toEqual(head);
      expect(await ledger.loadRun(odd)).toMatchObject({ id: odd, ...create, ...run });
      expect(ids(await ledger.listRuns({ name: odd }))).toEqual([odd]);
      expect(await ledger.eventsAfter(odd, 0)).toMatchObject([{ runId: odd, step: 1, actor: odd, data: { odd } }]);
      expect(await ledger.loadRun("\0")).toBeUndefined();
      expect(await ledger.verify()).toMatchObject({ verdict: "intact", runs: 1 });
    });

    test("of rivals on one revision exactly one wins, and parallel reads all get a step", async () => {
      const place = await newPlace();
      const handles = await Promise.all([place.open(), place.open(), place.open()]);
      const winners = async (change) => (await Promise.all(handles.map(change))).filter(Boolean);
      expect(await winners((ledger) => start(ledger, "r"))).toHaveLength(1);
      const reads = await winners((ledger) => append(ledger, "r", [event()]));
      expect(reads.map(({ step }) => step).sort()).toEqual([2, 3, 4]);
      expect(await winners((ledger) => append(ledger, "r", [event()], { run: record() }))).toHaveLength(1);
      expect(await append(handles[0], "r", [event()])).toBeUndefined();
      expect(await handles[0].head("r")).toEqual({ revision: 2, step: 5 });

      expect(await winners((ledger, n) => start(ledger, `a${n}`, { create: { name: "night" } }))).toHaveLength(1);
      const [{ id }] = await handles[0].listRuns({ name: "night" });
      const replacing = { name: "night", replaces: id };
      expect(await winners((ledger, n) => start(ledger, `b${n}`, { create: replacing }))).toHaveLength(1);
      const window = { workflow: "shop", owner: "local", since: 1000 };
      const expectedStarts = { ...window, count: await handles[0].countStarts(window) };
      expect(expectedStarts.count).toBe(3);
      expect(await winners((ledger, n) => start(ledger, `c${n}`, { create: { expectedStarts } }))).toHaveLength(1);

      await Promise.all(handles.map((ledger) => ledger.recordWithoutRun([event()], redactor)));
      expect(await handles[0].eventsAfter(null, 1)).toMatchObject([{ runId: null, step: 2 }, { step: 3 }]);
      expect(await handles[0].verify()).toEqual({ verdict: "intact", runs: 4, events: 11, findings: [] });
    });

    test("a commit that fails part of the way leaves nothing behind", async () => {
      const ledger = await (await newPlace()).open();
      await start(ledger, "r");
      const events = [event(), event({ unstorable: 1n })];
      await expect(append(ledger, "r", events, { run: record({ status: "failed" }) })).rejects.toThrow();
      expect(await ledger.loadRun("r")).toMatchObject({ revision: 1, step: 1, status: "active" });
      expect(await append(ledger, "r", [event()], { sync: true })).toMatchObject({ step: 2 });
    });

    test("runs are listed newest first, by any filter and in pages", async () => {
      const ledger = await (await newPlace()).open();
      await start(ledger, "b1", { create: { name: "night" } });
      await start(ledger, "a%", { create: { workflow: "edit", name: "night" } });
      await start(ledger, "a1");
      await append(ledger, "b1", [], { run: record({ status: "waiting", needsPerson: true }) });
      for (const [filter, expected] of [
        [{}, ["a1", "a%", "b1"]],
        [{ idPrefix: "a" }, ["a1", "a%"]],
        [{ idPrefix: "a%" }, ["a%"]],
        [{ name: "night" }, ["a%", "b1"]],
        [{ name: "night", workflow: "shop" }, ["b1"]],
        [{ workflow: "shop" }, ["a1", "b1"]],
        [{ status: "active" }, ["a1", "a%"]],
        [{ status: "active", workflow: "edit" }, ["a%"]],
        [{ needsPerson: true }, ["b1"]],
        [{ needsPerson: false }, ["a1", "a%"]],
        [{ before: "a1", limit: 1 }, ["a%"]],
        [{ after: "b1", limit: 1 }, ["a%"]],
        [{ after: "b1" }, ["a1", "a%"]],
        [{ after: "b1", workflow: "shop", limit: 1 }, ["a1"]],
      ]) {
        expect(ids(await ledger.listRuns(filter)), JSON.stringify(filter)).toEqual(expected);
      }
      expect(await ledger.countRunsByStatus()).toEqual({ active: 2, waiting: 1 });
      expect((await ledger.workflowsWithRuns()).sort()).toEqual(["edit", "shop"]);
    });

    test("a run is found by any part of its name in any case, by its id's start, and by its caller", async () => {
      const ledger = await (await newPlace()).open();
      const names = ["Ticket-42", "ÉTÉ Привет", "οδος", "nul\0l", ..."%_*?[]^\\.(|$-{'"].map((name) => `x${name}y`);
      for (const [index, name] of names.entries()) await start(ledger, `r${index}`, { create: { name } });
      await start(ledger, "zq7", { create: { owner: "https://id ada", caller: { id: "ada", name: "Ada L." } } });
      for (const [filter, expected] of [
        [{ search: "tICKET-4" }, ["r0"]],
        [{ search: "e\u0301té пРИВ" }, ["r1"]],
        [{ search: "ΟΔΟΣ" }, ["r2"]],
        [{ search: "ZQ" }, ["zq7"]],
        [{ search: "q7" }, []],
        [{ search: "x", workflow: "shop", status: "active", before: "r2" }, ["r1", "r0"]],
        ...names.map((name, index) => [{ search: name }, [`r${index}`]]),
        [{ caller: "ada" }, ["zq7"]],
        [{ caller: "Ada L." }, ["zq7"]],
        [{ caller: "local", search: "ticket" }, ["r0"]],
      ]) {
        expect(ids(await ledger.listRuns(filter)), JSON.stringify(filter)).toEqual(expected);
      }
    });

    test("a workflow's runs with an event since some time come oldest first, in pages", async () => {
      const ledger = await (await newPlace()).open();
      for (const id of ["a", "idle", "b", "other"]) {
        await start(ledger, id, { create: { workflow: id === "other" ? id : "shop" } });
        if (id !== "idle") await append(ledger, id, [event({}, { time: 2000 })]);
      }
      const page = (after) => ledger.activeRuns({ workflow: "shop", since: 2000, after, limit: 1 });
      const [first] = await page(0);
      const [second] = await page(first.number);
      expect([first, second]).toMatchObject(["a", "b"].map((id) => ({ id, step: 2 })));
      expect(await page(second.number)).toEqual([]);
    });

    test("due runs come before leased ones, and only its holder renews a lease", async () => {
      const ledger = await (await newPlace()).open();
      const openWrites = [{ fingerprint: "f", inDoubt: true }];
      await start(ledger, "leased", { run: { lease: { holder: "me", expiresAt: 5 }, wakeAt: 99, openWrites } });
      await start(ledger, "second", { run: { wakeAt: 20, lease: { holder: "rival", expiresAt: 5 } } });
      await start(ledger, "first", { run: { wakeAt: 10 }, create: { workflow: "edit" } });
      await start(ledger, "later", { run: { wakeAt: 21 } });
      expect(ids(await ledger.dueRuns({ now: 20, limit: 9 }))).toEqual(["first", "second", "leased"]);
      expect(ids(await ledger.dueRuns({ now: 20, limit: 1, workflow: "shop" }))).toEqual(["second"]);

      const lease = { holder: "me", expiresAt: 50 };
      await ledger.renewLeases(["leased", "second"], lease);
      expect((await ledger.head("second")).lease).toEqual({ holder: "rival", expiresAt: 5 });
      expect((await append(ledger, "leased", [event()])).lease).toEqual(lease);
      expect(await ledger.openWrites("shop")).toEqual([{ ...openWrites[0], runId: "leased", lease }]);
      expect(await ledger.openWrites("edit")).toEqual([]);
      expect((await ledger.verify()).verdict).toBe("intact");
    });

    test("a watcher hears of its own commits and of another handle's", async () => {
      const place = await newPlace();
      const [ledger, other] = [await place.open(), await place.open()];
      const heard = [];
      const stop = ledger.watch((change) => heard.push(change));
      await start(ledger, "mine");
      await expect.poll(() => heard).toContainEqual({ runId: "mine", own: true });
      heard.length = 0;
      await start(other, "theirs");
      await expect.poll(() => heard.map(({ own }) => own)).toContain(false);
      expect(heard.map(({ runId }) => runId)).not.toContain("mine");
      stop();
      heard.length = 0;
      await start(ledger, "unheard");
      expect(heard).toEqual([]);
    });

    test("pruning takes only finished runs at rest, and never reuses a position", async () => {
      const ledger = await (await newPlace()).open();
      const version = (digest) => ({ digest, name: "shop", definition: { digest } });
      for (const digest of ["v0", "v1", "v2"]) await ledger.saveWorkflow(version(digest), redactor);
      const finished = { finished: true, status: "succeeded" };
      await start(ledger, "active", { run: { workflowDigest: "v0" } });
      await append(ledger, "active", [], { run: record() });
      await start(ledger, "recent", { run: { ...finished, updatedAt: 2000 } });
      await start(ledger, "leased", { run: { ...finished, lease: { holder: "me", expiresAt: 1 } } });
      await start(ledger, "doubted", { run: { ...finished, openWrites: [{ fingerprint: "f", inDoubt: true }] } });
      await start(ledger, "old0", { run: { ...finished, workflowDigest: "v0" } });
      await start(ledger, "old2", { run: { ...finished, workflowDigest: "v2" } });
      const position = await ledger.lastPosition();

      expect(await ledger.prune({ finishedBefore: 2000 })).toBe(2);
      expect(ids(await ledger.listRuns())).toEqual(["doubted", "leased", "recent", "active"]);
      expect(await ledger.verify()).toMatchObject({ verdict: "intact", runs: 4, events: 4 });
      expect(await ledger.loadWorkflow("v0")).toEqual(version("v0"));
      expect(await ledger.loadWorkflow("v2")).toBeUndefined();

      await start(ledger, "new", { run: { workflowDigest: "v2" } });
      expect(await ledger.feedAfter(position, 9)).toMatchObject([{ runId: "new" }]);
      expect(await ledger.loadWorkflow("v2")).toEqual(version("v2"));
    });

    test("a token is stored hashed, masked on sight, and found until it is revoked", async () => {
      const place = await newPlace();
      const ledger = await place.open();
      const grant = { role: "agent", workflow: "shop", createdAt: 1 };
      const { id, token } = await ledger.createToken(grant);
      expect(JSON.stringify(await place.sql("SELECT * FROM tokens"))).not.toContain(token.slice(-20));
      expect(redactor.maskText(`use ${token}`)).toMatch(/^use \[redacted:pawl:\w+\]$/);
      expect(await ledger.findToken(token)).toEqual({ id, ...grant });
      expect(await ledger.findToken(`${token}x`)).toBeUndefined();
      expect(await ledger.listTokens()).toEqual([{ id, ...grant }]);
      expect([await ledger.revokeToken(id), await ledger.revokeToken(id)]).toEqual([true, false]);
      expect(await ledger.findToken(token)).toBeUndefined();
    });

    test.each([true, false])("commits that come at once each have their own outcome (sync: %s)", async (sync) => {
      const place = await newPlace();
      const [ledger, rival] = [await place.open(), await place.open()];
      const odd = '\0 \ud800 \x01 😀 "{a,b}" \\ NULL';
      const runs = [odd, "NULL", "revised", "extended", "twice"];
      await Promise.all(runs.map((id) => start(ledger, id, { sync })));
      await append(rival, "revised", [event()], { run: record() });
      await append(rival, "extended", [event()]);

      const adding = [...runs, "twice"].map((id) => append(ledger, id, [event({ id }, { actor: id })], { sync }));
      const faulty = start(ledger, "faulty", { sync, events: [event({ size: 1n })] });
      await expect(faulty).rejects.toThrow(/BigInt/);
      const steps = (await Promise.all(adding)).map((head) => head?.step);
      expect(steps.slice(0, 4)).toEqual([2, 2, undefined, 3]);
      expect(steps.slice(4).sort()).toEqual([2, 3]);
      const heads = await Promise.all([...runs, odd, "faulty"].map((id) => ledger.head(id)));
      expect(heads.map((head) => head?.step)).toEqual([2, 2, 2, 3, 3, 2, undefined]);
      expect(await ledger.eventsAfter(odd, 1)).toMatchObject([{ actor: odd, data: { id: odd } }]);
      expect((await ledger.verify()).verdict).toBe("intact");
    });

    test("a ledger is not created when that is not wanted, and a closed one says so", async () => {
      const place = await newPlace();
      await expect(place.open({}, { create: false })).rejects.toThrow(/There is no ledger at/);
      const ledger = await place.open();
      const pending = Array.from({ length: 15 }, (_, n) => start(ledger, `r${n}`));
      await ledger.close();
      expect((await Promise.all(pending)).filter(Boolean)).toHaveLength(15);
      await expect(ledger.ping()).rejects.toMatchObject({ code: "ledger_unavailable" });
    });
  });
}
