// `npm run test:clients`: installs the real clients, and runs the tests beside this file against them, offline.
// Arguments go to vitest, as in `npm run test:clients -- -t codex`.
import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import envPaths from "env-paths";

/** They take a gigabyte and one is proprietary, so they are no dependency of the project. */
const PINNED = ["@anthropic-ai/claude-code@2.1.358", "@google/gemini-cli@0.72.0", "@openai/codex@0.177.3"];
const NEEDED = ["unshare", "setpriv", "ip", "bwrap", "socat", "git", "python3"];
const clients = resolve(process.env.PAWL_CLIENTS || join(envPaths("pawl", { suffix: "" }).cache, "clients"));

const succeeds = (command, args, stdio = "inherit") => spawnSync(command, args, { stdio }).status === 0;

function whyNotHere() {
  if (process.platform !== "linux") return "only Linux can take the clients' network away";
  const missing = NEEDED.filter((name) => !succeeds("sh", ["-c", `command -v ${name}`], "ignore"));
  if (missing.length > 0) return `they need ${missing.join(", ")}`;
  if (!succeeds("unshare", ["--user", "--net", "true"], "ignore")) return "this user may not make namespaces";
  return install() ? undefined : `the clients could not be installed in ${clients}`;
}

function install() {
  const stamp = join(clients, `installed ${PINNED.join(" ").replaceAll("/", "+")}`);
  if (existsSync(stamp)) return true;
  const flags = ["--prefix", clients, "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund"];
  mkdirSync(clients, { recursive: true });
  if (!succeeds("npm", ["install", ...flags, ...PINNED])) return false;
  writeFileSync(stamp, "");
  return true;
}

/** The tests run in a copy of the built package, which any user can read. Their projects find vitest above them. */
function runTests() {
  const stage = mkdtempSync(join(tmpdir(), "pawl-clients-"));
  try {
    for (const part of ["dist", "examples", "test/clients", "package.json", "workflow.schema.json"]) {
      cpSync(part, join(stage, part), { recursive: true });
    }
    for (const folder of ["node_modules", "clients", "work"]) mkdirSync(join(stage, folder));
    chmodSync(stage, 0o755);
    chmodSync(join(stage, "work"), 0o777);
    const vitest = ["node_modules/.bin/vitest", "run", "--config", "test/clients/vitest.config.js"];
    const command = [...vitest, "--configLoader", "native", ...process.argv.slice(2)];
    return succeeds("sh", ["test/clients/harness/isolated.sh", stage, resolve("node_modules"), clients, ...command]);
  } finally {
    rmSync(stage, { recursive: true, force: true, maxRetries: 3 });
  }
}

const reason = whyNotHere();
if (reason) console.error(`The tests with real clients are skipped: ${reason}.`);
process.exitCode = (reason ? process.env.CI !== "true" : runTests()) ? 0 : 1;
