import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { printable } from "../../src/common/printable.js";
import { OperatorError } from "../../src/operator/client.js";
import { LogWindow } from "../../src/tui/log-window.js";
import { RunList } from "../../src/tui/run-list.js";
import { Session } from "../../src/tui/session.js";
import { Store } from "../../src/tui/store.js";
import { wrap } from "../../src/tui/text.js";
import { footer } from "../../src/tui/views/footer.js";

const range = (first, last) => Array.from({ length: Math.max(last - first + 1, 0) }, (_, index) => first + index);

/** The paging of the operator API over a run of `lastStep` events. */
function logOf(lastStep) {
  const run = {
    lastStep,
    reads: 0,
    async events(_, { after, before = Infinity, limit }) {
      run.reads++;
      const last = Math.min(before - 1, run.lastStep, (after ?? Infinity) + limit);
      const steps = range((after ?? Math.max(last - limit, 0)) + 1, last);
      const events = steps.map((step) => ({ step, type: "frozen", actor: "pawl", reason: "" }));
      return { events, lastStep: run.lastStep };
    },
  };
  return run;
}

async function settle(window, run) {
  while (window.needsRead) await window.read(run);
}

test("wrapping loses no character, and no row is wider than the screen or holds a hidden one", () => {
  const piece = fc.oneof(fc.string(), fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" }));
  const property = fc.property(fc.array(piece), fc.integer({ min: 10, max: 80 }), (pieces, width) => {
    const text = printable(pieces.join(" "));
    const rows = wrap(text, width);
    expect(rows.join("")).toBe(text);
    expect(rows.filter((row) => stringWidth(row) > width)).toEqual([]);
    expect(text).not.toMatch(/[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/u);
  });
  fc.assert(property, { seed: 8, numRuns: 200 });
});

test("both ends of 100,000 events are a few reads away", async () => {
  const run = logOf(100_000);
  const window = new LogWindow("run", run.lastStep);
  for (const [by, step] of [
    [0, 100_000],
    [-Infinity, 1],
    [Infinity, 100_000],
  ]) {
    window.move(by);
    await settle(window, run);
    expect(window.rows[window.index].step).toBe(step);
  }
  expect(run.reads).toBeLessThanOrEqual(6);
});

test("however the log is moved and added to, its window is bounded and skips no event", async () => {
  const action = fc.record({
    by: fc.constantFrom(-Infinity, -90, -90, -90, -1, 1, 90, 90, 90, Infinity),
    times: fc.integer({ min: 1, max: 8 }),
    added: fc.constantFrom(0, 0, 3, 450),
  });
  const start = fc.option(fc.integer({ min: 1, max: 5000 }), { nil: undefined });
  const property = fc.asyncProperty(start, fc.array(action), async (cursor, actions) => {
    const run = logOf(5000);
    const window = new LogWindow("run", run.lastStep, cursor);
    const all = () => range(1, run.lastStep);
    await settle(window, run);
    expect(window.rows[window.index].step).toBe(cursor ?? 5000);
    for (const { by, times, added } of actions) {
      const steps = all();
      const from = steps.indexOf(window.rows[window.index].step);
      for (const _ of range(1, times)) {
        window.move(by);
        await settle(window, run);
      }
      expect(window.rows[window.index].step).toBe(steps[Math.max(Math.min(from + by * times, steps.length - 1), 0)]);

      run.lastStep += added;
      window.grow(run.lastStep);
      await settle(window, run);
      const kept = window.rows.map(({ step }) => step);
      expect(kept.length).toBeLessThanOrEqual(500);
      expect(kept).toEqual(all().filter((step) => step >= kept[0] && step <= kept.at(-1)));
      if (window.isFollowing) expect(kept.at(-1)).toBe(all().at(-1));
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 20 });
});

test("moving down and up again passes every run once, across pages", async () => {
  const ids = range(1, 120).map(String);
  const client = {
    runs: async ({ before, limit }) =>
      ids
        .slice(ids.indexOf(before) + 1)
        .slice(0, limit)
        .map((id) => ({ id })),
  };
  const list = new RunList();
  await list.read(client);
  const passed = ["1"];
  for (const by of [...Array(119).fill(1), ...Array(119).fill(-1)]) {
    passed.push(list.move(passed.at(-1), by) ?? (await list.read(client)));
  }
  expect(passed).toEqual([...ids, ...ids.toReversed().slice(1)]);
});

test("a lost connection and a failed read are told, until they are over", async ({ onTestFinished }) => {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  let tell = (_state) => {};
  let failure = new OperatorError(503, { code: "ledger_unavailable", message: "It is locked.", hint: "Wait." });
  const client = {
    runs: async () => (failure ? Promise.reject(failure) : []),
    inbox: async () => ({ approvals: [], doubts: [], handoffs: [], frozen: [] }),
    async *follow({ onState, signal }) {
      tell = onState;
      yield* await new Promise((resolve) => signal.addEventListener("abort", () => resolve([])));
    },
  };
  const store = new Store(client, () => {});
  const bottom = () => footer(new Session({ client, store }), 80).join("\n");
  void store.watch(stop.signal);
  expect(bottom()).toMatch(/○ connecting$/);
  tell("live");
  await expect.poll(bottom).toMatch(/It is locked\. Wait\./);
  failure = undefined;
  tell("reconnecting");
  expect(bottom()).toMatch(/may be out of date.*\n.*○ reconnecting$/);
  tell("live");
  await expect.poll(bottom).toMatch(/^ \n.*● live$/);
});
