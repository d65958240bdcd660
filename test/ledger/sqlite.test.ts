import { fork } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { copyLedger, resolveLocation } from "../../src/ledger/index.js";
import { explainAddon } from "../../src/ledger/sqlite/failures.js";
import { bodiesSuite } from "./bodies.suite.js";
import { chainSuite } from "./chain.suite.js";
import { append, event, start } from "./fixtures.js";
import { growthSuite } from "./growth.suite.js";
import { sqlitePlace, temporaryFolder } from "./places.js";
import { quotasSuite } from "./quotas.suite.js";
import { runsSuite } from "./runs.suite.js";
import { searchSuite } from "./search.suite.js";
import { secretsSuite } from "./secrets.suite.js";

/** In a write-ahead log, the last frame of a transaction is the one whose header gives the size of the database. */
function transactionsIn(path) {
  const [LOG_HEADER, FRAME_HEADER] = [32, 24];
  const log = readFileSync(path);
  let count = 0;
  for (let at = LOG_HEADER; at < log.length; at += FRAME_HEADER + log.readUInt32BE(8)) {
    if (log.readUInt32BE(at + 4) > 0) count++;
  }
  return count;
}

describe("on SQLite", () => {
  runsSuite(sqlitePlace);
  secretsSuite(sqlitePlace);
  chainSuite(sqlitePlace);
  bodiesSuite(sqlitePlace);
  growthSuite(sqlitePlace);
  quotasSuite(sqlitePlace);
  searchSuite(sqlitePlace);

  test("processes that create and write one ledger at once lose nothing and never see it busy", async () => {
    const places = Array.from({ length: 6 }, () => sqlitePlace());
    const args = ["10", ...places.map(({ location }) => location)];
    const rivals = [1, 2, 3, 4].map(() =>
      fork(join(import.meta.dirname, "rival.ts"), args, { execArgv: ["--import", "tsx"] }),
    );
    onTestFinished(() => void rivals.map((rival) => rival.kill()));
    const exits = rivals.map(async (rival) => (await once(rival, "exit"))[0]);
    for (const _ of places) {
      await Promise.race([Promise.all(rivals.map((rival) => once(rival, "message"))), ...exits]);
      for (const rival of rivals) rival.send("go");
    }
    expect(await Promise.all(exits)).toEqual([0, 0, 0, 0]);
    for (const place of places) {
      const ledger = await place.open();
      expect(await ledger.loadRun("shared")).toMatchObject({ body: { count: 40 }, step: 41 });
      expect((await ledger.verify()).verdict).toBe("intact");
      expect(readdirSync(place.home).filter((name) => name.includes(".key"))).toEqual(["ledger.db.key"]);
    }
  });

  test("a commit waits for another program's lock without stopping the process", async () => {
    const place = sqlitePlace();
    const ledger = await place.open();
    const other = new Database(place.location).exec("BEGIN IMMEDIATE");
    const committing = start(ledger, "r");
    await sleep(50);
    expect(await ledger.head("r")).toBeUndefined();
    other.close();
    expect(await committing).toMatchObject({ revision: 1 });
  });

  test("a full disk or a read-only file refuses the commit, and the handle recovers", async () => {
    const exec = vi.spyOn(Database.prototype, "exec");
    onTestFinished(() => exec.mockRestore());
    const ledger = await sqlitePlace().open();
    await start(ledger, "r");
    const large = [event({ text: "x".repeat(100_000) })];
    for (const [fault, hint] of [
      ["max_page_count = 1", /Free some space/],
      ["query_only = ON", /read and write/],
    ]) {
      const { step } = await ledger.head("r");
      exec.mock.contexts.at(-1).pragma(fault);
      await expect(append(ledger, "r", large)).rejects.toMatchObject({
        code: "ledger_unavailable",
        hint: expect.stringMatching(hint),
      });
      expect(await append(ledger, "r", large)).toMatchObject({ step: step + 1 });
    }
    expect((await ledger.verify()).verdict).toBe("intact");
  });

  test("only a commit that asks for it waits for the disk", async () => {
    const exec = vi.spyOn(Database.prototype, "exec");
    onTestFinished(() => exec.mockRestore());
    const ledger = await sqlitePlace().open();
    const [NORMAL, FULL] = [1, 2];
    for (const sync of [true, false, true]) {
      await start(ledger, `r${await ledger.lastPosition()}`, { sync });
      expect(exec.mock.contexts.at(-1).pragma("synchronous", { simple: true })).toBe(sync ? FULL : NORMAL);
    }
  });

  test("commits that wait for the disk at the same time share one transaction", async () => {
    const place = sqlitePlace();
    const ledger = await place.open();
    await start(ledger, "first");
    const before = transactionsIn(`${place.location}-wal`);
    await Promise.all(Array.from({ length: 50 }, (_, index) => start(ledger, `r${index}`, { sync: true })));
    expect(transactionsIn(`${place.location}-wal`) - before).toBe(1);
    expect(await ledger.listRuns()).toHaveLength(51);
  });

  test("a newer ledger is refused with every byte as it was, even with a WAL left by a crash", async () => {
    const [place, crashed] = [sqlitePlace(), sqlitePlace()];
    await (await place.open()).close();
    const newer = new Database(place.location).exec("PRAGMA user_version = 99");
    for (const suffix of ["", "-wal"]) copyFileSync(place.location + suffix, crashed.location + suffix);
    newer.close();
    for (const [{ open, location }, suffixes] of [
      [place, [""]],
      [crashed, ["", "-wal"]],
    ]) {
      const contents = () => suffixes.map((suffix) => readFileSync(location + suffix, "base64"));
      const before = contents();
      await expect(open()).rejects.toMatchObject({ code: "ledger_too_new", hint: expect.stringMatching(/Upgrade/) });
      expect(contents()).toEqual(before);
    }
    expect(readdirSync(place.home)).toEqual(["ledger.db", "ledger.db.key"]);
  });

  test.for([
    ["text", (path) => writeFileSync(path, "pawl: 1\nname: not a ledger\n")],
    ["one byte", (path) => writeFileSync(path, "\n")],
    ["another program's database", (path) => new Database(path).exec("CREATE TABLE orders (id)").close()],
  ])("a file that is %s is refused untouched", async ([, write]) => {
    const place = sqlitePlace();
    write(place.location);
    const state = () => [readdirSync(place.home), statSync(place.location).mode, readFileSync(place.location, "hex")];
    const before = state();
    await expect(place.open()).rejects.toThrow(/is not a pawl ledger/);
    expect(state()).toEqual(before);
  });

  test("a folder, or a path through a file, is refused with its name", async () => {
    const place = sqlitePlace();
    mkdirSync(place.location);
    await expect(place.open()).rejects.toThrow(`${place.location} is not a pawl ledger`);
    writeFileSync(join(place.home, "file"), "");
    await expect(sqlitePlace(join(place.home, "file")).open()).rejects.toMatchObject({ code: "ledger_unavailable" });
  });

  test.skipIf(process.platform === "win32")("its files are private, and none holds a secret", async () => {
    const place = sqlitePlace(join(temporaryFolder(), "new"));
    const password = ["open", "sesame"].join("-");
    await start(await place.open(), "r", {
      run: { body: { password } },
      events: [event({ password }, { keep: true })],
    });
    const files = readdirSync(place.home).map((name) => join(place.home, name));
    const modes = () => files.map((file) => statSync(file).mode & 0o777);
    expect(modes()).toEqual([0o600, 0o600, 0o600, 0o600]);
    expect(files.filter((file) => readFileSync(file).includes(password))).toEqual([]);
    // Reading a ledger while it is read-only leaves side files that cannot be written.
    for (const file of files) chmodSync(file, /-(wal|shm)$/.test(file) ? 0o444 : 0o644);
    await place.open();
    expect(modes()).toEqual([0o600, 0o600, 0o600, 0o600]);
  });

  test("a copy into an empty ledger sets that one's key aside and stops those who still hold it", async () => {
    const [from, to] = [sqlitePlace(), sqlitePlace()];
    await start(await from.open(), "r");
    const early = await to.open();
    await copyLedger(from.location, to.location, { env: {} });
    expect(readdirSync(to.home).filter((name) => name.endsWith(".old"))).toHaveLength(1);
    await expect(start(early, "late")).rejects.toMatchObject({ code: "key_unavailable" });
    expect(await (await to.open()).verify()).toMatchObject({ verdict: "intact", runs: 1 });
  });

  test("an addon built for another Node.js is named with its cure", () => {
    const path = join(temporaryFolder(), "other.node");
    writeFileSync(path, "not for this runtime");
    expect(() => {
      try {
        new Database(":memory:", { nativeBinding: path });
      } catch (error) {
        throw explainAddon(error);
      }
    }).toThrow(expect.objectContaining({ hint: expect.stringContaining("npm rebuild better-sqlite3") }));
  });
});

test("the location is the one given, else PAWL_LEDGER, else a file in PAWL_HOME", () => {
  const env = { PAWL_HOME: "~/home", PAWL_LEDGER: "postgresql://127.0.0.1/pawl" };
  expect(resolveLocation("a.db", env)).toBe(join(process.cwd(), "a.db"));
  expect(resolveLocation(undefined, env)).toBe(env.PAWL_LEDGER);
  expect(resolveLocation(undefined, { ...env, PAWL_LEDGER: "" })).toBe(join(homedir(), "home", "ledger.db"));
  expect(() => resolveLocation("mysql://127.0.0.1/pawl", env)).toThrow(
    "A ledger cannot be kept at a mysql:// address.",
  );
});
