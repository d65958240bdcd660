import { readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/common/limits.js";
import { createRedactor } from "../../src/redact/index.js";
import { append, event, fingerprint, record, redactor, start } from "./fixtures.js";

const PASSWORD = ["open", "sesame", "42"].join("-");
const CREDENTIAL = ["plain", "looking", "value"].join("/");
const keyUnavailable = { code: "key_unavailable", hint: expect.stringMatching(/PAWL_KEY|Set it/) };

async function everythingStored(place) {
  const tables = ["runs", "heads", "patches", "events", "versions", "workflows"];
  return JSON.stringify(await Promise.all(tables.map((table) => place.sql(`SELECT * FROM ${table}`))));
}

export function secretsSuite(newPlace) {
  describe("secrets", () => {
    test("a secret is masked throughout its commit, and what is needed verbatim comes back exactly", async () => {
      const place = await newPlace();
      const ledger = await place.open();
      const body = { vars: { note: PASSWORD }, visits: { password: 1 } };
      const call = { arguments: { password: PASSWORD }, result: `Welcome, ${PASSWORD}!` };
      const events = [event(call), event({ undo: PASSWORD }, { type: "intent", keep: true, actor: PASSWORD })];
      await start(ledger, "r", { run: { body }, events });
      await start(ledger, "plain");
      const version = { digest: "v1", name: "shop", definition: { vars: { password: PASSWORD } } };
      await ledger.saveWorkflow(version, redactor);

      expect(await everythingStored(place)).not.toContain(PASSWORD);
      expect(await place.sql("SELECT id FROM runs WHERE sealed IS NULL")).toEqual([{ id: "plain" }]);
      expect((await ledger.loadRun("r")).body).toEqual(body);
      expect(await ledger.loadWorkflow("v1")).toEqual(version);
      const [first, kept] = await ledger.eventsAfter("r", 0, { verbatim: true });
      expect(first.data.result).toBe(`Welcome, ${first.data.arguments.password}!`);
      expect(kept.data).toEqual({ undo: PASSWORD });
      expect(await ledger.eventsAfter("r", 0, { types: ["intent"] })).toMatchObject([
        { step: 2, data: { undo: first.data.arguments.password } },
      ]);
    });

    test("a run's secrets stay masked when a process that does not know them commits", async () => {
      const place = await newPlace();
      const [server, operator] = [await place.open(), await place.open()];
      const knowing = createRedactor({
        fingerprint,
        credentials: [CREDENTIAL],
        patterns: ["EMP-\\d+"],
        fields: ["iban"],
      });
      const body = { vars: { url: CREDENTIAL, who: "EMP-204816", iban: "DE02120300" } };
      await start(server, "r", { run: { body }, redactor: knowing });
      await append(server, "r", [event({ password: PASSWORD }, { keep: true })]);
      const many = Array.from({ length: 300 }, (_, n) => ({ token: `generated-${n}` }));

      await append(operator, "r", [event({ reason: `${PASSWORD} ${CREDENTIAL}` })], { run: record({ body }) });
      await append(operator, "r", [event({ many }, { keep: true })], { expectedRevision: 2 });
      await append(operator, "r", [event({ later: CREDENTIAL })], { expectedRevision: 2 });
      const stored = await everythingStored(place);
      for (const secret of [PASSWORD, ...Object.values(body.vars)]) expect(stored).not.toContain(secret);
      expect((await operator.loadRun("r")).body).toEqual(body);
    });

    test("a result that is too large or too deep is kept as a hash and an excerpt with no half of a secret", async () => {
      const ledger = await (await newPlace()).open();
      const token = ["ghp", "Z".repeat(36)].join("_");
      const result = `${"x".repeat(2035)} ${token} ${"é".repeat(LIMITS.recordedResultBytes / 2)}`;
      const deep = JSON.parse(`${"[".repeat(20_000)}${"]".repeat(20_000)}`);
      await start(ledger, "r", { events: [event({ result }), event({ result: deep })] });
      const [large, nested] = await ledger.eventsAfter("r", 0);
      expect(large.data.result).toEqual({
        sha256: fingerprint(JSON.stringify(result)),
        bytes: Buffer.byteLength(result) + 2,
        excerpt: `"${"x".repeat(2035)} `,
      });
      expect(nested.data.result.excerpt).toMatch(/^\[\[\[/);
    });

    test("so are large arguments and texts wherever they stand, unless the run needs them", async () => {
      const ledger = await (await newPlace()).open();
      const text = "x".repeat(LIMITS.recordedResultBytes);
      const args = { password: PASSWORD, text };
      const data = { arguments: args, given: args, cause: text, calls: [{ tool: text, arguments: args }] };
      await start(ledger, "r", { events: [event(data), event({ arguments: args }, { keep: true })] });
      await ledger.recordWithoutRun([event(data)], redactor);

      const whole = JSON.stringify(args);
      const excerpt = JSON.stringify(redactor.mask(args)).slice(0, 2048);
      const summary = { sha256: fingerprint(whole), bytes: whole.length, excerpt };
      const cut = `${text.slice(0, 2048)}… [${text.length + 2} bytes, sha256 ${fingerprint(`"${text}"`)}]`;
      const [ofArguments, ofText] = [whole.length, text.length + 2];
      const short = {
        arguments: summary,
        given: summary,
        cause: cut,
        calls: [{ tool: cut, arguments: summary }],
        cut: {
          arguments: ofArguments,
          given: ofArguments,
          cause: ofText,
          "calls.0.tool": ofText,
          "calls.0.arguments": ofArguments,
        },
      };
      const events = [
        ...(await ledger.eventsAfter("r", 0, { verbatim: true })),
        ...(await ledger.eventsAfter(null, 0)),
      ];
      expect(events.map((one) => one.data)).toEqual([short, { arguments: args }, short]);
    });

    test("without its key a ledger can be read but not written, and the key is never replaced", async () => {
      const place = await newPlace();
      await start(await place.open(), "r", { run: { body: { password: PASSWORD } } });
      const keyFiles = () => readdirSync(place.home).filter((name) => name.endsWith(".key"));
      const keyFile = join(place.home, keyFiles()[0]);
      if (process.platform !== "win32") expect(statSync(keyFile).mode & 0o777).toBe(0o600);
      renameSync(keyFile, `${keyFile}.away`);

      const keyless = await place.open();
      for (const ledger of [keyless, await place.open({ PAWL_KEY: "w".repeat(32) })]) {
        expect(await ledger.listRuns()).toMatchObject([{ body: { password: expect.stringContaining("[redacted:") } }]);
        expect(await ledger.eventsAfter("r", 0)).toHaveLength(1);
        expect(ledger.fingerprint("a")).toBe(ledger.fingerprint("a"));
        await expect(ledger.loadRun("r")).rejects.toMatchObject(keyUnavailable);
        await expect(append(ledger, "r", [event()])).rejects.toMatchObject(keyUnavailable);
        expect(await ledger.verify()).toMatchObject({ verdict: "unknown", reason: expect.stringContaining("key") });
      }
      expect(keyFiles()).toEqual([]);
      renameSync(`${keyFile}.away`, keyFile);
      expect((await keyless.loadRun("r")).body).toEqual({ password: PASSWORD });
    });
  });
}
