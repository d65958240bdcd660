import { homedir } from "node:os";
import { join } from "node:path";
import { isInside, resolveLinks } from "../common/paths.js";
import type { Workflow } from "../workflow/index.js";
import { lockPathOf } from "../workflow/lock/file.js";
import { clientSettings } from "./clients.js";
import { gitSettings } from "./git.js";
import { ownData, ownProgram } from "./pawl.js";
import { textOf } from "./read.js";

export { daemonPorts } from "./pawl.js";

/** Absolute paths, each with all that is under it. They need not exist, and may lead through symbolic links. */
export interface ProtectedPaths {
  /** What no edit or command may change, create or remove. */
  readonly readOnly: readonly string[];
  /** What none may read either. */
  readonly hidden: readonly string[];
}

const USUAL_CREDENTIALS = [
  ...[".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains"],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".terraform.d", ".vault-token"],
  ...[".config/gh", ".git-credentials", ".config/git/credentials", ".netrc", ".pgpass"],
  ...[".npmrc", ".pypirc", ".cargo/credentials.toml", ".gem/credentials", ".mcp-auth"],
  ...[".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json"],
];

/**
 * What keeps an agent that works in `cwd` from switching Pawl off or reading its secrets. It looks at the disk, so ask
 * again for each call. `ledger` is the ledger's location, if that is not the default.
 *
 * @example protectionBy(protectedPaths(workflow, { cwd }))(join(cwd, ".git/config")) // "read_only"
 */
export function protectedPaths(workflow: Workflow, { cwd, ledger }: { cwd: string; ledger?: string }): ProtectedPaths {
  const { path, module, credentials } = workflow;
  const settings = [...(path ? [path, lockPathOf(path)] : []), ...(module ? [module] : []), ...clientSettings(cwd)];
  const holdsCredential = (file: string) => {
    const text = textOf(file);
    return credentials.some((credential) => text.includes(credential));
  };
  return {
    readOnly: [...settings, ...gitSettings(cwd), ...ownProgram()],
    hidden: [
      ...ownData(cwd, ledger),
      ...Object.values(workflow.shells).flatMap(({ hide }) => hide),
      ...USUAL_CREDENTIALS.map((name) => join(homedir(), name)),
      ...(credentials.length > 0 ? [...settings, join(cwd, ".env")].filter(holdsCredential) : []),
    ],
  };
}

/** Returns the test of how an absolute path is protected, by whichever links it is reached. */
export function protectionBy(paths: ProtectedPaths): (path: string) => "hidden" | "read_only" | undefined {
  const [hidden, readOnly] = [paths.hidden.map(comparable), paths.readOnly.map(comparable)];
  return (path) => {
    const real = comparable(path);
    const covers = (entry: string) => isInside(real, entry);
    if (hidden.some(covers)) return "hidden";
    return readOnly.some(covers) ? "read_only" : undefined;
  };
}

/** The usual file systems of macOS and Windows ignore case. */
function comparable(path: string): string {
  const real = resolveLinks(path);
  return process.platform === "linux" ? real : real.normalize().toLowerCase();
}
