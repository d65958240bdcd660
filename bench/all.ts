// Runs the benchmarks that are named, or else the usual ones, each in a process of its own. Linux only, for /proc.
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { fileURLToPath } from "node:url";

const USUAL = [
  "launch",
  "calls",
  "writes",
  "memory",
  "growth",
  "large-runs",
  "quotas",
  "search",
  "watch",
  "context",
  "minions",
  "shell",
  "hooks",
  "prove",
  "replay",
  "http",
  "tui",
  "cockpit",
];
const names = process.argv.length > 2 ? process.argv.slice(2) : USUAL;

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
const failed = names.filter((name) => {
  console.log(`\n== ${name}`);
  const script = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  return spawnSync(process.execPath, ["--import", "tsx", script], { stdio: "inherit" }).status !== 0;
});
if (failed.length) {
  console.log(`\nFailed, or missed a target: ${failed.join(", ")}`);
  process.exitCode = 1;
}
