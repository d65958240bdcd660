import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { openApp } from "../../src/app/open-app.js";
import { openLedger } from "../../src/ledger/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { manualClock } from "../support/clock.js";
import { sandbox } from "../support/sandbox.js";

test("a run that is damaged or does not fit an edit holds up no other's timer, and does not fill the log", async () => {
  const { ledgerPath } = sandbox();
  const [ledger, clock] = [await openLedger(ledgerPath), manualClock()];
  onTestFinished(() => ledger.close());
  const beginningIn = (initial) => {
    const states = { [initial]: { after: { "1m": "done" } }, done: { final: "success" } };
    return openApp({ ledger, clock, workflow: defineWorkflow({ pawl: 1, name: "test", initial, states }) });
  };
  const [old, edited] = [await beginningIn("waiting"), await beginningIn("renamed")];
  const ids = [];
  for (const { runs } of [edited, old, edited]) {
    const { host, release } = await runs.start({ owner: "local", actor: "test" });
    ids.push(host.id);
    release();
    clock.advance(1);
  }
  new Database(ledgerPath).exec(`UPDATE runs SET body = '{}' WHERE id = '${ids[0]}'`).close();
  const warn = vi.spyOn(edited.logger, "warn").mockImplementation(() => {});

  clock.advance(60_000);
  for (let sweeps = 0; sweeps < 3; sweeps++) await edited.runs.wakeDue();
  expect((await ledger.loadRun(ids[2])).status).toBe("succeeded");
  expect(warn.mock.calls.map(([{ run }]) => run)).toEqual(ids.slice(0, 2));
  clock.advance(1000);
  await edited.runs.wakeDue();
  expect(warn).toHaveBeenCalledTimes(4);
  await Promise.all([old.runs.close(), edited.runs.close()]);
});
