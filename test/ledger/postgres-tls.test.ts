import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openLedger } from "../../src/ledger/index.js";
import { hasPostgres, sql, startPostgres } from "../support/postgres.js";

describe.skipIf(!hasPostgres)("sslmode lets through what libpq does", () => {
  const servers = {};
  beforeAll(async () => {
    const start = async (name) => {
      const cluster = await startPostgres({ tls: name === "self-signed" });
      servers[name] = { cluster, url: await cluster.createDatabase() };
    };
    await Promise.all(["plain", "self-signed"].map(start));
  }, 60_000);
  afterAll(() => Promise.all(Object.values(servers).map(({ cluster }) => cluster.remove())));

  test.for([
    ["self-signed", "127.0.0.1", "", "encrypted"],
    ["self-signed", "127.0.0.1", "sslmode=disable", "clear"],
    ["self-signed", "127.0.0.1", "sslmode=require", "encrypted, with a warning"],
    ["self-signed", "127.0.0.1", "sslmode=no-verify", "encrypted"],
    ["self-signed", "127.0.0.1", "ssl=true", "ledger_unavailable"],
    ["self-signed", "127.0.0.1", "sslmode=verify-ca", "ledger_unavailable"],
    ["self-signed", "127.0.0.1", "sslmode=verify-ca&sslrootcert=ROOT", "encrypted, with a warning"],
    ["self-signed", "127.0.0.1", "sslmode=verify-full&sslrootcert=ROOT", "ledger_unavailable"],
    ["self-signed", "localhost", "sslmode=verify-full&sslrootcert=ROOT", "encrypted"],
    ["self-signed", "localhost", "sslmode=require&sslrootcert=system", "ledger_unavailable"],
    ["self-signed", "localhost", "sslmode=require&sslrootcert=absent.crt", "invalid_input"],
    ["plain", "127.0.0.1", "sslmode=prefer", "clear, with a warning"],
    ["plain", "127.0.0.1", "sslmode=allow", "clear, with a warning"],
    ["plain", "127.0.0.1", "sslmode=require", "ledger_unavailable"],
    ["plain", "127.0.0.1", "sslmode=required", "invalid_input"],
  ])("a %s server at %s with ?%s: %s", async ([server, host, query, expected], { task, onTestFinished }) => {
    const { cluster, url } = servers[server];
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const parameters = `${query.replace("ROOT", cluster.certificate)}&application_name=${task.id}`;
    const outcome = await openLedger(`${url.replace("127.0.0.1", host)}?${parameters}`).then(
      async (ledger) => {
        const from = `pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '${task.id}'`;
        const [{ ssl }] = await sql(url, `SELECT ssl FROM ${from}`);
        await ledger.close();
        return `${ssl ? "encrypted" : "clear"}${warn.mock.calls.length ? ", with a warning" : ""}`;
      },
      (error) => error.code,
    );
    expect(outcome).toBe(expected);
  });

  test("PGSSLROOTCERT=system makes verify-full the default", async ({ onTestFinished }) => {
    vi.stubEnv("PGSSLROOTCERT", "system");
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const { url } of Object.values(servers))
      await expect(openLedger(url)).rejects.toMatchObject({ code: "ledger_unavailable" });
  });
});
