import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { postgresPlace, sqlitePlace } from "../ledger/places.js";
import { hasPostgres, type Postgres, startPostgres } from "../support/postgres.js";
import { simulate } from "./simulation/simulate.js";
import { FAULTS, POINTS } from "./simulation/world.js";

const seeds = (count) => Array.from({ length: count }, (_, index) => index + 1);

async function traceOf(seed, ledger) {
  const lines = [];
  const { violations } = await simulate(seed, ledger, { onTrace: (line) => lines.push(line) });
  return { violations, lines };
}

test("400 seeds keep every promise, with each fault struck and a crash at each point", {
  timeout: 300_000,
}, async () => {
  const ledger = await sqlitePlace().open();
  const everStruck = new Set();
  for (const seed of seeds(400)) {
    const { violations, struck } = await simulate(seed, ledger);
    expect(violations, `npm run simulate -- --seed ${seed}`).toEqual([]);
    for (const name of struck.keys()) everStruck.add(name);
  }
  const atPoints = ["crash", "stall"];
  const expected = FAULTS.flatMap((fault) => (atPoints.includes(fault) ? POINTS.map((at) => `${fault} ${at}`) : fault));
  expect(everStruck).toEqual(new Set(expected));
});

test("a write whose intent was not confirmed is taken over while another minion waits for its turn", async () => {
  const ledger = await sqlitePlace().open();
  for (const seed of [710, 789]) expect((await simulate(seed, ledger)).violations).toEqual([]);
});

test("a call goes on when the timer that it fired has ended a dead process's job", async () => {
  expect((await simulate(5558, await sqlitePlace().open())).violations).toEqual([]);
});

test("a seed replays exactly, and another does not", async () => {
  const ledger = await sqlitePlace().open();
  const first = await traceOf(7, ledger);
  expect(await traceOf(8, ledger)).not.toEqual(first);
  expect(await traceOf(7, ledger)).toEqual(first);
});

test.for([
  ["revision", /^(never twice|one change at a time|no lost update)/],
  ["intent", /^no record, no call: .* was sent with no intent/],
  ["sync", /^no record, no call: .* before its intent was synced/],
  ["doubt", /^never twice: .* was carried out twice/],
  ["open_writes", /^never twice: .* while another run had it in doubt/],
  ["hand_over", /^never twice: .* was carried out twice/],
  ["bridge_errors", /^never twice: .* was carried out twice/],
  ["shared_writes", /^never twice: .*"ann.1".* was carried out twice/],
  ["minion_writes", /^never twice: bank.ship .* was carried out twice/],
  ["owner", /^callers stay apart/],
  ["quota_conflict", /^within quotas: .* passed the quota/],
  ["refund", /^within quotas: .* has spent/],
  ["redaction", /^no secret at rest/],
  ["patch", /^reads back as committed/],
])("the checkers notice when the safeguard %s is taken away", { timeout: 300_000 }, async ([without, finding]) => {
  const ledger = await sqlitePlace().open();
  for (const seed of seeds(500)) {
    const { violations } = await simulate(seed, ledger, { without });
    if (violations.some((violation) => finding.test(violation))) return;
  }
  expect.unreachable("500 seeds passed without it");
});

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.remove());

  test("20 seeds keep every promise, and go exactly as they do on SQLite", { timeout: 300_000 }, async () => {
    const ledger = await postgresPlace(await postgres.createDatabase()).open();
    const sqlite = await sqlitePlace().open();
    for (const seed of seeds(20)) {
      const { lines } = await traceOf(seed, sqlite);
      expect(await traceOf(seed, ledger), `seed ${seed}`).toEqual({ violations: [], lines });
    }
  });
});
