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
  ...[".pypirc", ".cargo/credentials.toml", ".gem/credentials", ".mcp-auth"],
  ...[".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json"],
];

/** The ledger's key or its address with a password, as a client's settings or a `.env` hand them to Pawl. */
const LEDGER_SECRET = /PAWL_KEY"?\s*[:=]\s*"?[^\s"$]|(PAWL_LEDGER|--ledger)\W+postgres(ql)?:\/\/[^\s/@]*:[^\s/@]+@/;

/**
 * What keeps an agent that works in `cwd` from switching Pawl off or reading its secrets. It looks at the disk, so ask
 * again for each call. `ledger` is the ledger's location, if that is not the default.
 *
 * @example protectionBy(protectedPaths(workflow, { cwd }))(join(cwd, ".git/config")) // "read_only"
 */
export function protectedPaths(workflow: Workflow, { cwd, ledger }: { cwd: string; ledger?: string }): ProtectedPaths {
  const { path, module, credentials } = workflow;
  const settings = [...(path ? [path, lockPathOf(path)] : []), ...(module ? [module] : []), ...clientSettings(cwd)];
  const shells = Object.values(workflow.shells);
  // What a shell's `env` gives to its commands is no secret from them.
  const given = shells.flatMap(({ env }) => Object.values(env));
  const secrets = credentials.filter((secret) => !given.some((value) => value.includes(secret)));
  const holdsSecret = (file: string) => {
    const text = textOf(file);
    return LEDGER_SECRET.test(text) || secrets.some((secret) => text.includes(secret));
  };
  // Without a token it only names the registry, which npm needs to know.
  const npmrc = join(homedir(), ".npmrc");
  return {
    readOnly: [...settings, ...gitSettings(cwd), ...ownProgram()],
    hidden: [
      ...ownData(cwd, ledger),
      ...shells.flatMap(({ hide }) => hide),
      ...USUAL_CREDENTIALS.map((name) => join(homedir(), name)),
      ...(/_auth|_password|^\s*key\b|:\/\/\S*@/im.test(textOf(npmrc)) ? [npmrc] : []),
      ...[...settings, join(cwd, ".env")].filter(holdsSecret),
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
