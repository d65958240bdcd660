import { describe, expect, test } from "vitest";
import { copyLedger } from "../../src/ledger/index.js";
import { append, event, record, redactor, start } from "./fixtures.js";
import { sqlitePlace } from "./places.js";

const note = (n) => `note ${n} `.padEnd(200, ".");
const GROWTH = {
  "a list": [[], (list, n) => [...list, note(n)]],
  "a list of secrets, from the front": [[], (list, n) => [{ password: `sesame-${n}-end`, note: note(n) }, ...list]],
  "a map": [{}, (map, n) => ({ ...map, [(n * 37) % 1000]: note(n) })],
  "a text with secrets": ["", (text, n) => `${text}token=sesame-${n}-end ${note(n)}\n`],
};
const WHOLE_BODY = "SELECT body FROM runs";

/** Sets a variable `count` times, through two handles in turn. */
async function grow(place, [first, next], count, afterEach = async () => {}) {
  const ledgers = [await place.open(), await place.open()];
  const values = [];
  let body = { vars: { grown: first } };
  await start(ledgers[0], "r", { run: { body }, events: [] });
  for (let n = 0; n < count; n++) {
    const previousBody = body;
    body = { vars: { grown: next(body.vars.grown, n) } };
    values.push({ vars: { grown: body.vars.grown, n }, job: "j" });
    const change = { expectedRevision: n + 1, previousBody, run: record({ body }) };
    await append(ledgers[n % 2], "r", [event(values[n], { type: "vars_set", keep: true })], change);
    await afterEach();
  }
  return { ledger: ledgers[0], values, body };
}

export function growthSuite(newPlace) {
  describe("a variable that grows", () => {
    test.for(Object.keys(GROWTH))("costs a few times its size, and every value reads back: %s", async (kind) => {
      const place = await newPlace();
      const wholes = new Set();
      const noteWhole = async () => wholes.add((await place.sql(WHOLE_BODY))[0].body);
      const { ledger, values, body } = await grow(place, GROWTH[kind], 60, noteWhole);

      const tables = ["events", "versions", "patches", "runs"].map((table) => place.sql(`SELECT * FROM ${table}`));
      const [events, versions, ...bodies] = await Promise.all(tables);
      // Whole values would take 30 times the last one, and 40 or more bodies are too long to be stored whole each time.
      expect(JSON.stringify([events, versions]).length).toBeLessThan(15 * JSON.stringify(body).length);
      expect([...wholes].filter((whole) => whole.length > 4096).length).toBeLessThan(8);
      expect(JSON.stringify([events, versions, bodies])).not.toContain("sesame");

      const dataOf = (stored) => JSON.stringify(stored.map(({ data }) => data));
      expect(dataOf(await ledger.eventsAfter("r", 0, { verbatim: true }))).toBe(JSON.stringify(values));
      expect(dataOf(await ledger.feedAfter(0, 1000))).toBe(JSON.stringify(values.map((data) => redactor.mask(data))));
      expect((await ledger.loadRun("r")).body).toEqual(body);
      expect((await ledger.listRuns())[0].body).toEqual(redactor.mask(body));
      expect(await ledger.verify()).toMatchObject({ verdict: "intact", events: 60 });
    });

    test("is copied, verified and pruned with its run, also when one commit sets it twice", async () => {
      const place = await newPlace();
      const { ledger, values } = await grow(place, GROWTH["a list of secrets, from the front"], 20);
      const twice = values.slice(-2).map((data) => event(data, { keep: true }));
      await append(ledger, "r", twice, { expectedRevision: 21, run: record({ finished: true }) });
      const copy = sqlitePlace();
      await copyLedger(place.location, copy.location, { env: place.env });
      const copied = await copy.open();
      const read = await copied.eventsAfter("r", 0, { verbatim: true });
      expect(read.map(({ data }) => data)).toEqual([...values, ...values.slice(-2)]);

      for (const edit of ["replace(patch, 'note 19', 'note 91')", "json_extract(patch, '$[0]')"]) {
        await copy.sql("CREATE TABLE saved AS SELECT * FROM versions");
        await copy.sql(`UPDATE versions SET patch = ${edit} WHERE patch LIKE '%note 19%'`);
        expect((await copied.verify()).findings[0]).toMatchObject({ kind: "edited", step: 20 });
        await expect(copied.eventsAfter("r", 0, { verbatim: true })).rejects.toThrow(/changed outside pawl/);
        await copy.sql("REPLACE INTO versions SELECT * FROM saved");
        await copy.sql("DROP TABLE saved");
      }
      await ledger.prune({ finishedBefore: 2000 });
      expect(await place.sql("SELECT name FROM versions")).toEqual([]);
    });
  });
}
