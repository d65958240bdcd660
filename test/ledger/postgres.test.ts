import { inspect } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { copyLedger, openLedger } from "../../src/ledger/index.js";
import { hasPostgres, sql, startPostgres } from "../support/postgres.js";
import { bodiesSuite } from "./bodies.suite.js";
import { chainSuite } from "./chain.suite.js";
import { append, event, redactor, start } from "./fixtures.js";
import { growthSuite } from "./growth.suite.js";
import { postgresPlace, sqlitePlace } from "./places.js";
import { change, quotasSuite, spend } from "./quotas.suite.js";
import { runsSuite } from "./runs.suite.js";
import { searchSuite } from "./search.suite.js";
import { secretsSuite } from "./secrets.suite.js";

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  let cluster: Awaited<ReturnType<typeof startPostgres>>;
  let url: string;
  beforeAll(async () => {
    cluster = await startPostgres();
    url = await cluster.createDatabase();
  });
  afterAll(() => cluster?.remove());

  async function newPlace(home?: string) {
    await sql(url, "DROP SCHEMA IF EXISTS pawl CASCADE");
    return postgresPlace(url, home);
  }

  runsSuite(newPlace);
  secretsSuite(newPlace);
  chainSuite(newPlace);
  bodiesSuite(newPlace);
  growthSuite(newPlace);
  quotasSuite(newPlace);
  searchSuite(newPlace);

  test("a spend reads a few rows of its account, though its queries were planned while there were none", async () => {
    const place = await newPlace();
    const ledger = await place.open();
    await start(ledger, "r");
    const spends = Array.from({ length: 200 }, (_, time) => spend(`s${time}`, { time, since: time / 2 }));
    await change(ledger, "r", ...spends);
    // A connection reports its statistics when it ends.
    await ledger.close();
    const sql = "SELECT sum(idx_tup_read)::int AS rows FROM pg_stat_user_indexes WHERE relname = 'spends'";
    const rowsRead = async () => (await place.sql(sql))[0].rows;
    await expect.poll(rowsRead).toBeGreaterThan(0);
    expect(await rowsRead()).toBeLessThan(10 * spends.length);
  });

  test("the feed waits for an event that drew its position early and commits late", async () => {
    const ledger = await (await newPlace()).open();
    const slow = new pg.Client({ connectionString: url, options: "-c search_path=pawl" });
    await slow.connect();
    await slow.query("BEGIN; INSERT INTO events VALUES (next_position(), 'slow', 1, 1, 'call', 0, '', '', '{}', NULL)");
    await start(ledger, "quick");
    const feed = ledger.feedAfter(0, 9);
    await expect.poll(() => sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted")).toHaveLength(1);
    await slow.query("COMMIT");
    await slow.end();
    expect(await feed).toMatchObject([{ runId: "slow" }, { runId: "quick" }]);
  });

  test("a run whose head another process holds does not hold up the runs that commit with it", async () => {
    const ledger = await (await newPlace()).open();
    await Promise.all([start(ledger, "held"), start(ledger, "free")]);
    const holder = new pg.Client({ connectionString: url, options: "-c search_path=pawl" });
    await holder.connect();
    await holder.query("BEGIN; SELECT * FROM heads WHERE run_id = 'held' FOR UPDATE");
    const [held, free] = ["held", "free"].map((id) => append(ledger, id, [event()]));
    expect(await free).toMatchObject({ step: 2 });
    await holder.end();
    expect(await held).toMatchObject({ step: 2 });
  });

  test("a run whose next step is taken by a stray row does not fail the runs that commit with it", async () => {
    const ledger = await (await newPlace()).open();
    await Promise.all([start(ledger, "damaged"), start(ledger, "sound")]);
    await sql(url, "UPDATE events SET step = 2 WHERE run_id = 'damaged'");
    const outcomes = await Promise.allSettled(["damaged", "sound"].map((id) => append(ledger, id, [event()])));
    expect(outcomes).toMatchObject([{ reason: { code: "ledger_unavailable" } }, { value: { step: 2 } }]);
  });

  test("while the server is away calls fail without its password, and afterwards service returns", async () => {
    const place = await newPlace();
    const [ledger, other] = [await place.open(), await place.open()];
    const heard = [];
    ledger.watch((change) => heard.push(change));
    await expect.poll(() => heard).toEqual([{ own: false }]);
    await start(ledger, "r");

    await cluster.stop("immediate");
    for (const attempt of [() => append(ledger, "r", [event()]), () => ledger.ping(), () => place.open()]) {
      const error = await attempt().catch((error) => error);
      expect(error).toMatchObject({ code: "ledger_unavailable" });
      expect(inspect([error, ledger], { depth: 9 })).not.toContain(cluster.password);
    }
    heard.length = 0;
    await cluster.start();
    await expect.poll(() => heard).toEqual([{ own: false }]);
    expect(await append(other, "r", [event()])).toMatchObject({ step: 2 });
    await expect.poll(() => heard).toContainEqual({ runId: "r", own: false });
    expect((await ledger.verify()).verdict).toBe("intact");
  });

  test("a wrong address says what is wrong and keeps the password to itself", async () => {
    const host = `127.0.0.1:${cluster.port}`;
    for (const [address, hint] of [
      [`postgres://pawl:wrong-guess@${host}/postgres`, /user and the password/],
      [`postgres://pawl@${host}/postgres?password=wrong-guess`, /user and the password/],
      [`postgres://pawl:${cluster.password}@${host}/absent`, /Create the database/],
      [`postgres://pawl:wrong-guess/x@${host}/postgres`, /percent-encode/],
      [`postgres://pawl:12#wrong-guess@${host}/postgres`, /percent-encode/],
    ]) {
      const error = await openLedger(address, { env: {} }).catch((error) => error);
      expect(error.hint).toMatch(hint);
      expect(inspect(error)).not.toMatch(new RegExp(`wrong-guess|${cluster.password}`));
    }
  });

  test("a newer ledger and another program's schema are refused", async () => {
    const place = await newPlace();
    await place.sql("CREATE SCHEMA pawl; CREATE TABLE pawl.orders (id int)");
    await expect(place.open()).rejects.toThrow(/not a pawl ledger/);
    await place.sql("DROP TABLE orders");
    await place.open();
    await place.sql("UPDATE format SET version = 99");
    await expect(place.open()).rejects.toMatchObject({ code: "ledger_too_new" });
  });

  test("a ledger copied here and back is whole, has its key, and goes on from where it was", async () => {
    const source = sqlitePlace();
    const original = await source.open();
    const body = { password: "a\0b" };
    await start(original, "r", { create: { name: "\0" }, run: { body }, events: Array(250).fill(event()) });
    await original.saveWorkflow({ digest: "v1", name: "shop", definition: {} }, redactor);
    const { token } = await original.createToken({ role: "operator", createdAt: 1 });

    let from = source;
    for (const to of [await newPlace(source.home), sqlitePlace(source.home, "back.db")]) {
      const before = await (await from.open()).feedAfter(0, 999);
      const report = await copyLedger(from.location, to.location, { env: source.env });
      expect(report).toMatchObject({ events: before.length, keyFile: expect.stringContaining(source.home) });
      const copy = await to.open();
      expect(await copy.feedAfter(0, 999)).toEqual(before);
      expect((await copy.loadRun("r")).body).toEqual(body);
      expect(await copy.findToken(token)).toBeDefined();
      expect(await copy.loadWorkflow("v1")).toBeDefined();
      await start(copy, `after ${before.length}`);
      expect(await copy.feedAfter(before.at(-1).position, 9)).toHaveLength(1);
      expect((await copy.verify()).verdict).toBe("intact");
      await expect(copyLedger(from.location, to.location, { env: source.env })).rejects.toThrow(/is not empty/);
      from = to;
    }
  });
});
