import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
// Below the package's front door, which reads `[` in a path as a glob and opens folders of its own for writing.
import { wrapCommandWithSandboxLinux } from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { messageOf } from "../../common/errors.js";
import type { Confinement, HelperAnswer } from "./sandbox.js";

/*
 * The program that `Sandbox` starts, and the only one that knows the sandbox runtime. The runtime guards files in its
 * working folder and keeps one list of hosts, both for the whole process, so it gets a process of its own.
 */

const runtime = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/package.json"));
const seccomp = { applyPath: join(runtime, "vendor", "seccomp", process.arch, "apply-seccomp") };
/** The runtime would search its working folder with ripgrep. Given no program, it starts none and finds nothing. */
const NO_RIPGREP = { command: "" };
const DEVICES = ["/dev/stdout", "/dev/stderr", "/dev/null", "/dev/tty", "/dev/dtracehelper"];

// Unless it finds `Bun.which`, the runtime starts `which` for each command, and fails if that takes over a second.
Object.assign(globalThis, { Bun: { which } });

function which(program: string): string | null {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return folders.map((folder) => join(folder, program)).find(existsSync) ?? null;
}

async function wrap(confinement: Confinement): Promise<string> {
  const { command, writable, readOnly, hidden, shown, hosts, unixSockets } = confinement;
  const options = {
    command,
    needsNetworkRestriction: true,
    readConfig: { denyOnly: [...hidden], allowWithinDeny: [...shown] },
    writeConfig: { allowOnly: [...DEVICES, ...writable], denyWithinAllow: [...readOnly] },
    allowAllUnixSockets: unixSockets,
    ...(hosts.length > 0 && (await startProxy(confinement))),
  };
  if (process.platform === "darwin") return wrapCommandWithSandboxMacOS(options);
  return wrapCommandWithSandboxLinux({ ...options, seccompConfig: seccomp, ripgrepConfig: NO_RIPGREP });
}

async function startProxy({ hosts, closedPorts }: Confinement) {
  const { SandboxManager: manager } = await import("@anthropic-ai/sandbox-runtime");
  const javaAgentJarPath = join(runtime, "vendor", "java-proxy-agent", "srt-proxy-agent.jar");
  const deniedDomains = closedPorts.map((port) => `*:${port}`);
  await manager.initialize({
    network: { allowedDomains: [...hosts], deniedDomains },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    // It only checks that this program exists.
    ripgrep: { command: "bash" },
    seccomp,
    javaAgentJarPath,
  });
  return {
    httpSocketPath: manager.getLinuxHttpSocketPath(),
    socksSocketPath: manager.getLinuxSocksSocketPath(),
    httpProxyPort: manager.getProxyPort(),
    socksProxyPort: manager.getSocksProxyPort(),
    proxyAuthToken: manager.getProxyAuthToken(),
    javaAgentJarPath,
  };
}

process.on("message", ({ id, confinement }: { id: number; confinement: Confinement }) => {
  const answer = (message: HelperAnswer) => process.send?.(message);
  wrap(confinement).then(
    (line) => answer({ id, line }),
    (error) => answer({ id, error: messageOf(error) }),
  );
});
// Pawl is done with it, or has died. The proxy's socat is in this process group too.
process.on("disconnect", () => process.kill(-process.pid, "SIGKILL"));
