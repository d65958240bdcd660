import { readFileSync } from "node:fs";
import { basename } from "node:path";

/** The programs that may stand between a client and a hook or server that it starts. */
const LAUNCHER = /^-?((ba|da|z|k|a|fi|t?c)?sh|pwsh|env|timeout|npx|(npm|pnpm|yarn)( .*)?)$/;

interface Process {
  readonly name: string;
  readonly parent: number;
  readonly startedAt: string;
}

/** The client that started this process, as `PID-START`. The time of its start tells it from a later one with its pid. */
export function clientProcess(pid = process.ppid): string {
  const found = pid > 1 ? describe(pid) : undefined;
  if (found && found.parent > 1 && LAUNCHER.test(found.name)) return clientProcess(found.parent);
  return `${pid}-${found?.startedAt ?? 0}`;
}

function describe(pid: number): Process | undefined {
  try {
    return process.platform === "linux" ? fromProc(pid) : fromPs(pid);
  } catch {
    return undefined;
  }
}

function fromProc(pid: number): Process {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const end = stat.lastIndexOf(")");
  const fields = stat.slice(end + 2).split(" ");
  return { name: stat.slice(stat.indexOf("(") + 1, end), parent: Number(fields[1]), startedAt: fields[19] ?? "" };
}

function fromPs(pid: number): Process | undefined {
  // Loaded here, since on Linux every hook would pay for it in vain.
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  const options = { encoding: "utf8", env: { LC_ALL: "C", TZ: "UTC" }, stdio: "pipe" } as const;
  const line = execFileSync("/bin/ps", ["-o", "ppid=,lstart=,comm=", "-p", String(pid)], options);
  const [, parent, started = "", name = ""] = /^\s*(\d+)\s+(.+? \d{4})\s+(.*)/.exec(line) ?? [];
  return parent
    ? { name: basename(name), parent: Number(parent), startedAt: started.replaceAll(/\D/g, "") }
    : undefined;
}
