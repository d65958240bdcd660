import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The rights of one command. All paths are absolute. */
export interface Confinement {
  /** A line for bash. */
  readonly command: string;
  readonly writable: readonly string[];
  readonly readOnly: readonly string[];
  readonly hidden: readonly string[];
  /** What may be read though it is inside a hidden folder. */
  readonly shown: readonly string[];
  readonly hosts: readonly string[];
  /** Ports that stay closed on all of `hosts`. */
  readonly closedPorts: readonly number[];
  readonly unixSockets: boolean;
}

export type HelperAnswer = { id: number; line: string } | { id: number; error: string };

const PROXY_VARIABLE = /^(https?|no)_proxy$/i;
const PACKAGES = { bwrap: "bubblewrap", socat: "socat", bash: "bash" };

/** Why no command can be confined on this machine, with the cure. `folders` is where its programs may come from. */
export function whyNoSandbox(folders: readonly string[], { needsNetwork }: { needsNetwork: boolean }) {
  const { platform, arch } = process;
  if (platform === "darwin") return undefined;
  if (platform !== "linux") return `There is no sandbox for ${platform}. On Windows, install WSL 2 and run Pawl in it.`;
  // The runtime would go on without its filter for Unix sockets.
  if (arch !== "x64" && arch !== "arm64") return `There is no sandbox for ${arch}, only for x64 and arm64.`;
  const missing = Object.entries(PACKAGES)
    .filter(([program]) => needsNetwork || program !== "socat")
    .flatMap(([program, name]) => (folders.some((folder) => existsSync(join(folder, program))) ? [] : name));
  if (missing.length === 0) return undefined;
  return `The sandbox needs ${missing.join(", ")}. Install with: sudo apt install ${missing.join(" ")}`;
}

/** A helper process that turns a command into a confined one. One that is given hosts serves that command alone. */
export class Sandbox {
  readonly #child: ChildProcess;
  readonly #waiting = new Map<number, (answer: HelperAnswer) => void>();
  #lastId = 0;

  /** It makes its proxy's socket in `socketFolder`. */
  constructor(place: { socketFolder: string; programFolders: readonly string[] }) {
    const proxies = Object.entries(process.env).filter(([name]) => PROXY_VARIABLE.test(name));
    this.#child = spawn(process.execPath, helperArguments(), {
      // For each command the runtime looks into a list of names in its working folder, unless they are under /dev.
      cwd: "/dev",
      env: { ...Object.fromEntries(proxies), PATH: place.programFolders.join(delimiter), TMPDIR: place.socketFolder },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      detached: true,
    });
    const failAll = () => {
      for (const [id, settle] of this.#waiting) settle({ id, error: "The sandbox's helper process ended." });
    };
    this.#child.on("message", (answer: HelperAnswer) => this.#waiting.get(answer.id)?.(answer));
    this.#child.on("disconnect", failAll).on("error", failAll).unref();
  }

  get isAlive(): boolean {
    return this.#child.connected;
  }

  /** The line for bash that runs the command confined. */
  async wrap(confinement: Confinement): Promise<string> {
    const id = ++this.#lastId;
    this.#child.channel?.ref();
    const answer = await new Promise<HelperAnswer>((settle) => {
      this.#waiting.set(id, settle);
      this.#child.send({ id, confinement });
    });
    this.#waiting.delete(id);
    if (this.#waiting.size === 0) this.#child.channel?.unref();
    if ("error" in answer) throw new Error(answer.error);
    return answer.line;
  }

  close(): void {
    if (this.isAlive) this.#child.disconnect();
  }
}

/** The build puts the helper beside this file's chunk. Run from source, as in tests, it needs a loader. */
function helperArguments(): string[] {
  const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));
  if (!import.meta.url.endsWith(".ts")) return [beside("sandbox-helper.js")];
  return ["--import", createRequire(import.meta.url).resolve("tsx"), beside("helper.ts")];
}
