import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

const DEBIAN_FOLDER = "/usr/lib/postgresql";
const programs = findPrograms();

/** For `describe.skipIf(!hasPostgres)`. Under CI=true it is always true, so that a missing server fails the tests. */
export const hasPostgres = programs !== undefined || process.env.CI === "true";
if (!hasPostgres) console.warn("Skipping the PostgreSQL tests: initdb was not found. Install postgresql to run them.");

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** Starts a throwaway cluster on a free loopback port. Call `remove` when done. Its certificate is for localhost. */
export async function startPostgres({ tls = false } = {}) {
  if (!programs) throw new Error("PostgreSQL is needed under CI=true, and initdb was not found. Install postgresql.");
  const folder = mkdtempSync(join(tmpdir(), "pawl-postgres-"));
  const data = join(folder, "data");
  const user = serverUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    promisify(execFile)(join(programs, program), ["-D", data, ...args], { cwd: folder, ...user });

  const password = randomBytes(12).toString("hex");
  const passwordFile = join(folder, "password");
  writeFileSync(passwordFile, password, { mode: 0o644 });
  await run(
    "initdb",
    "-U",
    "pawl",
    "-A",
    "password",
    "--pwfile",
    passwordFile,
    "-E",
    "UTF8",
    "--locale=C",
    "--no-sync",
  );
  const port = await freePort();
  const settings = ["listen_addresses = '127.0.0.1'", `port = ${port}`, "unix_socket_directories = ''", "fsync = off"];
  if (tls) {
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.crt";
    await promisify(execFile)("openssl", request.split(" "), { cwd: data, ...user });
    settings.push("ssl = on");
  }
  appendFileSync(join(data, "postgresql.conf"), `${settings.join("\n")}\n`);

  const urlOf = (database: string) => `postgres://pawl:${password}@127.0.0.1:${port}/${database}`;
  let running = false;
  let databases = 0;
  const cluster = {
    password,
    port,
    certificate: join(data, "server.crt"),
    /** Resolves to the URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await sql(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async start() {
      if (!running) await run("pg_ctl", "start", "--wait", "--log", join(folder, "log"));
      running = true;
    },
    /** `immediate` is a crash: the next start has to recover. */
    async stop(mode: "fast" | "immediate" = "fast") {
      if (running) await run("pg_ctl", "stop", "--wait", "--mode", mode);
      running = false;
    },
    async remove() {
      await cluster.stop("immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await cluster.start();
  return cluster;
}

/** Runs one statement on a connection of its own, where the ledger's tables need no prefix. */
export async function sql(url: string, text: string) {
  const client = new pg.Client({ connectionString: url, options: "-c search_path=pawl" });
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

function findPrograms() {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...versions.map((version) => join(DEBIAN_FOLDER, version, "bin")),
    ...(process.env.PATH ?? "").split(delimiter),
  ];
  return folders.find((folder) => ["initdb", "initdb.exe"].some((name) => existsSync(join(folder, name))));
}

/** PostgreSQL refuses to run as root. */
function serverUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await once(server.close(), "close");
  return port;
}
