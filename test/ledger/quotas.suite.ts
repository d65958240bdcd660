import Big from "big.js";
import { describe, expect, test } from "vitest";
import { copyLedger } from "../../src/ledger/index.js";
import { Random } from "../faults/simulation/random.js";
import { append, event, start } from "./fixtures.js";
import { sqlitePlace } from "./places.js";

const ALL = { rule: "refunds", per: "ada", since: undefined };
export const spend = (source, { amount = 1, max = 1e9, ...more } = {}) => ({
  ...{ type: "spend", ...ALL, source, time: 1000, arguments: {} },
  ...{ amount: new Big(amount), max: new Big(max), ...more },
});
export const change = (ledger, runId, ...quotaChanges) => append(ledger, runId, [event()], { quotaChanges });
const spent = async (ledger, window = {}, except = []) =>
  String(await ledger.quotas.spent("shop", { ...ALL, ...window }, except));

export function quotasSuite(newPlace) {
  describe("quotas", () => {
    test("every window has the sum that a plain list of the spends gives, through refunds in any order", async () => {
      const ledger = await (await newPlace()).open();
      await start(ledger, "r");
      const random = new Random(1);
      const plain = [];
      for (let [round, time] = [0, 0]; round < 150; round++) {
        const earlier = random.chance(0.3) && random.pick(plain);
        if (earlier) {
          earlier.stands = random.chance(0.3);
          await change(ledger, "r", { type: earlier.stands ? "reinstate" : "refund", source: earlier.source });
        } else {
          time += random.pick([0, 1, 7]);
          plain.push({ source: `s${round}`, time, cents: random.between(0, 300), stands: true });
          await change(ledger, "r", spend(`s${round}`, { time, amount: plain.at(-1).cents / 100 }));
        }
        const since = random.between(-1, time);
        const inWindow = plain.filter((one) => one.stands && one.time > since);
        const sumOf = (spends) => spends.reduce((sum, { cents }) => sum + cents, 0);
        const { source } = random.pick(plain);
        const others = inWindow.filter((one) => one.source !== source);
        expect(await spent(ledger, { since }, [source])).toBe(String(sumOf(others) / 100));

        const wanted = random.between(1, sumOf(inWindow) + 50);
        const reaching = inWindow.find((_, index) => sumOf(inWindow.slice(0, index + 1)) >= wanted);
        const found = await ledger.quotas.timeOfReaching("shop", { ...ALL, since }, new Big(wanted).div(100));
        expect(found).toBe(reaching?.time);
      }
    });

    test("a key comes back as its spends leave the window, past refunded ones and what is over a lowered max", async () => {
      const ledger = await (await newPlace()).open();
      await start(ledger, "r");
      for (const time of [100, 1000, 2000, 3000, 4000])
        await change(ledger, "r", spend(`s${time}`, { time, amount: 5 }));
      await change(ledger, "r", { type: "refund", source: "s1000" }, { type: "refund", source: "s4000" });
      for (const [max, withinMs, now, expected] of [
        [10, 5000, 5500, { next: 7000, whole: 8000 }],
        [5, 5000, 5500, { next: 8000, whole: 8000 }],
        [10, 5000, 8000, undefined],
        [10, undefined, 5500, undefined],
      ]) {
        await ledger.quotas.declare("shop", [{ rule: "refunds", max, withinMs }]);
        const [use] = await ledger.quotas.list({ now, limit: 1 });
        expect(await ledger.quotas.renewalOf(use, now)).toEqual(expected);
      }
    });

    test("of commits that race, just those that fit are taken, and the others leave nothing", async () => {
      const place = await newPlace();
      const ledgers = [await place.open(), await place.open()];
      const runs = Array.from({ length: 12 }, (_, index) => `r${index}`);
      for (const id of runs) await start(ledgers[0], id);
      const heads = await Promise.all(
        runs.map((id, index) => {
          const both = [spend(id, { rule: "other" }), spend(id, { amount: 0.1, max: 0.3 })];
          return change(ledgers[index % 2], id, ...(index % 3 ? both : both.toReversed()));
        }),
      );
      expect(heads.filter(Boolean)).toHaveLength(3);
      expect([await spent(ledgers[0]), await spent(ledgers[0], { rule: "other" })]).toEqual(["0.3", "3"]);
      expect(await ledgers[0].verify()).toMatchObject({ verdict: "intact", events: runs.length + 3 });
    });

    test("a send spends once, and not at all when its run has moved on", async () => {
      const ledger = await (await newPlace()).open();
      await start(ledger, "r");
      for (let count = 0; count < 2; count++) expect(await change(ledger, "r", spend("a", { max: 1 }))).toBeDefined();
      expect(await append(ledger, "r", [], { expectedRevision: 7, quotaChanges: [spend("b")] })).toBeUndefined();
      expect(await spent(ledger)).toBe("1");
    });

    test("spends outlive their run and a copy, and no key shows a secret or is stored at length", async () => {
      const place = await newPlace();
      const ledger = await place.open();
      const long = "\0 and so on".repeat(50_000);
      const keyed = [
        ["open-sesame-42", { password: "open-sesame-42" }],
        ["ada:4711", { card: { password: 4711 } }],
        [`${long}a`, {}],
        [`${long}b`, {}],
      ];
      const quotaChanges = keyed.map(([per, args]) => spend("a", { per, arguments: args, max: 1 }));
      await start(ledger, "r", { run: { finished: true }, quotaChanges });
      expect(await ledger.prune({ finishedBefore: 2000 })).toBe(1);

      const copy = sqlitePlace();
      await copyLedger(place.location, copy.location, { env: place.env });
      const copied = await copy.open();
      for (const [per] of keyed) expect(await spent(copied, { per })).toBe("1");
      const labels = (await copy.sql("SELECT label FROM quota_accounts")).map(({ label }) => label).join();
      expect(labels).not.toMatch(/sesame|ada:4711/);
      expect(labels.length).toBeLessThan(1000);
    });
  });
}
