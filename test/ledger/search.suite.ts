import { describe, expect, test } from "vitest";
import { copyLedger } from "../../src/ledger/index.js";
import { BLOCK_SIZE } from "../../src/ledger/search/blocks.js";
import { Random } from "../faults/simulation/random.js";
import { append, event, start } from "./fixtures.js";
import { sqlitePlace } from "./places.js";

const WORDS = ["Order", "77", "177", "100%", "a_b", "it's", '"q"', "c:\\d", "ПРИВЕТ", "注文", "?", "$1", "--"];

async function stepsOf(ledger, query) {
  const steps = [];
  for await (const { step } of ledger.findCalls(query)) steps.push(step);
  return steps;
}

export function searchSuite(newPlace) {
  describe("search", () => {
    test("it finds one run's calls among another's, backwards or forwards from any step", async () => {
      const ledger = await (await newPlace()).open();
      const refused = [1, 700, 2048, 2049, 2600];
      const outcomeAt = (step) => (refused.includes(step) ? "refused" : "success");
      const calls = Array.from({ length: 2600 }, (_, index) =>
        event({ outcome: outcomeAt(index + 1) }, { type: "call" }),
      );
      await start(ledger, "r", { events: calls.slice(0, 1000) });
      await start(ledger, "other", { events: calls.slice(0, 5) });
      await append(ledger, "r", calls.slice(1000));
      for (const [query, expected] of [
        [{}, refused.toReversed()],
        [{ steps: { after: 0 } }, refused],
        [{ steps: { after: 2048 } }, [2049, 2600]],
        [{ steps: { before: 2048 } }, [700, 1]],
        [{ before: 700 }, [1]],
      ]) {
        expect(await stepsOf(ledger, { runId: "r", outcome: "refused", ...query })).toEqual(expected);
      }
    });

    test("it finds what a plain filter of the calls finds, in stored blocks and in the last one", async () => {
      const ledger = await (await newPlace()).open();
      const random = new Random(1);
      const calls = Array.from({ length: 2 * BLOCK_SIZE + 100 }, (_, index) => ({
        step: index + 1,
        time: 5000 + index - random.pick([0, 0, 600]),
        type: random.chance(0.8) ? "call" : "look_up",
        tool: random.pick(["pay", "pay_more", "read"]),
        text: `${random.pick(WORDS)}${random.pick([" ", "\n", "\0", ""])}${random.pick(WORDS)}`,
      }));
      const events = calls.map(({ type, time, tool, text }) => event({ tool, arguments: [text] }, { type, time }));
      await start(ledger, "r", { events });

      for (let round = 0; round < 30; round++) {
        const words = [random.pick([...WORDS, "%", "_", "\\", "' OR 1=1", "ривет", "tool"]), random.pick(WORDS)];
        const [tool, since] = [random.pick(["pay", "read", undefined]), random.pick([0, 5400])];
        const [until, before] = [random.pick([9000, 5700]), random.pick([undefined, BLOCK_SIZE, 700])];
        const text = words.slice(0, random.pick([1, 2])).join(" ");
        const holds = (call) => (word) => `${call.tool} ${call.text}`.toLowerCase().includes(word.toLowerCase());
        const expected = calls
          .filter((call) => call.type === "call" && call.step < (before ?? Infinity))
          .filter((call) => call.time >= since && call.time <= until && call.tool === (tool ?? call.tool))
          .filter((call) => text.split(" ").every(holds(call)));
        const query = { text, tool, since, until, before };
        expect(await stepsOf(ledger, query), JSON.stringify(query)).toEqual(expected.map(({ step }) => step).reverse());
      }
    });

    test("it counts the refusals that a plain tally of the calls counts, since any time", async () => {
      const ledger = await (await newPlace()).open();
      const random = new Random(2);
      const rules = ["cap", "cap_2", 'a"b', "tools.pay.require[0]"];
      const calls = Array.from({ length: 2 * BLOCK_SIZE + 100 }, (_, index) => ({
        time: 5000 + index - random.pick([0, 0, 600]),
        workflow: random.pick(["shop", "shop_2"]),
        ...random.pick([
          { outcome: "success" },
          { outcome: "refused" },
          { outcome: "refused", rule: random.pick(rules) },
        ]),
        observed: Array.from({ length: random.pick([0, 1, 3]) }, () => ({ rule: random.pick(rules) })),
      }));
      await start(ledger, "r", { events: calls.map(({ time, ...data }) => event(data, { type: "call", time })) });

      for (const since of [undefined, 5400, 6000]) {
        const recent = calls.filter(({ workflow, time }) => workflow === "shop" && time >= (since ?? 0));
        const expected = [...rules, null].map((rule) => ({
          rule,
          refused: recent.filter((call) => call.outcome === "refused" && (call.rule ?? null) === rule).length,
          observed: recent.filter((call) => call.rule !== rule && call.observed.some((one) => one.rule === rule))
            .length,
        }));
        expect(new Set(await ledger.countRefusals("shop", since))).toEqual(new Set(expected));
      }
    });

    test("a writer keeps the index up, a copy has it, and a pruned run leaves no word in it", async () => {
      const place = await newPlace();
      const ledger = await place.open();
      const said = (text) => event({ tool: "say", arguments: { text, password: "hunter2-hunter2" } });
      await start(ledger, "old", { run: { finished: true }, events: [said("zebra")] });
      await start(ledger, "new", { events: Array.from({ length: BLOCK_SIZE }, (_, index) => said(`<${index}>`)) });
      const indexOf = async ({ sql }) => JSON.stringify(await sql("SELECT terms FROM search_blocks"));
      await expect.poll(() => indexOf(place)).toContain("zebra");
      expect(await indexOf(place)).not.toContain("hunter2");

      const copy = sqlitePlace();
      await copyLedger(place.location, copy.location, { env: place.env });
      expect(await indexOf(copy)).toBe(await indexOf(place));
      expect(await stepsOf(await copy.open(), { text: "zebra" })).toEqual([1]);

      await ledger.prune({ finishedBefore: 2000 });
      expect(await indexOf(place)).not.toContain("zebra");
      expect(await stepsOf(ledger, { text: "zebra" })).toEqual([]);
      expect(await stepsOf(ledger, { text: "<7>" })).toEqual([8]);
    });
  });
}
