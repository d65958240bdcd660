import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { MIGRATIONS } from "../../src/ledger/schema.js";
import { postgresPlace, sqlitePlace } from "../ledger/places.js";
import { hasPostgres, sql } from "../support/postgres.js";
import { sandbox } from "../support/sandbox.js";
import { hostedServer } from "../tools/hosted.js";
import { KEY, restoreLedger } from "./setting.js";

test("the first migration is as it was released", () => {
  const words = new Proxy({}, { get: (_, word) => `<${String(word)}>` });
  const digest = createHash("sha256").update(MIGRATIONS[0](words)).digest("hex");
  expect(digest, "Change a table in a new migration, at the end of the list.").toBe(
    "ec22bb41653004c25bdf9825ab659faf70d5b4b77ad634974e6b3120233e6f70",
  );
});

/** Adds a migration until the test ends, or until the function that it returns is called. */
function addMigration(text) {
  const { length } = MIGRATIONS;
  const remove = () => void MIGRATIONS.splice(length);
  MIGRATIONS.push(() => text);
  onTestFinished(remove);
  return remove;
}

for (const store of ["sqlite", "postgres"]) {
  test.skipIf(store === "postgres" && !hasPostgres)(`on ${store}, check and lock migrate no ledger`, async () => {
    const box = sandbox({ env: { PAWL_KEY: KEY } });
    const location = await restoreLedger(store, box.folder, onTestFinished);
    const look = () =>
      store === "sqlite" ? readFileSync(location, "hex") : sql(location, "SELECT * FROM pawl.format");
    const before = await look();
    const { url } = await hostedServer({ onTestFinished });
    const file = box.workflow({ servers: { up: { url } }, states: { open: { allow: ["up.whoami"] } } });
    const ran = await Promise.all(["check", "lock"].map((command) => box.pawl(command, file, "--ledger", location)));
    for (const { stdout, stderr } of ran) expect(stdout + stderr).toContain("pawl login");
    expect(await look()).toEqual(before);
  });

  test.skipIf(store === "postgres" && !hasPostgres)(
    `on ${store}, a later migration runs whole or not at all, and once`,
    async () => {
      const file = sqlitePlace();
      const location = await restoreLedger(store, file.home, onTestFinished);
      const place = store === "sqlite" ? file : postgresPlace(location);
      const open = () => place.open({ PAWL_KEY: KEY });
      const MIGRATION = "CREATE TABLE later AS SELECT name FROM runs WHERE name = 'frozen';";

      const removeBroken = addMigration(`${MIGRATION} DROP TABLE absent;`);
      await expect(open()).rejects.toThrow("absent");
      removeBroken();

      const remove = addMigration(MIGRATION);
      const [ledger] = await Promise.all([open(), open()]);
      expect(await place.sql("SELECT name FROM later")).toEqual([{ name: "frozen" }]);
      expect(await ledger.verify()).toMatchObject({ verdict: "intact" });
      remove();
      await expect(open()).rejects.toMatchObject({ code: "ledger_too_new" });
    },
  );
}
