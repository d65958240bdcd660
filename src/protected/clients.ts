import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isInside, repositoryOf, selfAndParents } from "../common/paths.js";
import { CLIENTS, geminiUserFile, userConfigs } from "../setup/clients.js";

/** A client's own folder goes whole, since its agents, skills and plugins can bring hooks and servers too. */
const IN_A_PROJECT = [
  ...[".claude", ".mcp.json", ".codex", ".gemini", ".cursor", ".opencode", "opencode.json", "opencode.jsonc"],
  ...[".vscode/mcp.json", ".vscode/settings.json", ".github/hooks", ".zed/settings.json"],
];

/** Where coding clients keep their hooks and MCP servers, for a project in `cwd` and for the user. */
export function clientSettings(cwd: string): string[] {
  const { env } = process;
  const home = homedir();
  const claude = env.CLAUDE_CONFIG_DIR || join(home, ".claude");
  // A client may have been started at the top of the repository. In the home folder it also keeps memories and plans.
  const top = repositoryOf(cwd) ?? cwd;
  const projects = selfAndParents(cwd).filter((folder) => isInside(folder, top) && folder !== home);
  return [
    ...projects.flatMap((folder) => IN_A_PROJECT.map((name) => join(folder, name))),
    ...userConfigs(),
    CLIENTS["claude-desktop"].file(),
    ...["settings.json", "settings.local.json", "plugins", "agents"].map((name) => resolve(claude, name)),
    resolve(env.CODEX_HOME || join(home, ".codex"), "hooks.json"),
    ...["trustedFolders.json", "extensions", ".env"].map(geminiUserFile),
    join(home, ".cursor", "hooks.json"),
    join(home, ".mcp.json"),
    resolve(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode"),
    ...["/etc/claude-code", "/etc/codex", "/etc/gemini-cli"],
  ];
}
