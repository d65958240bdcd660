import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { JsonObject } from "../common/json.js";

export interface Client {
  /** The absolute path of its config. One that belongs to a project is found from the working folder. */
  file(): string;
  /** The key that its servers are listed under. */
  readonly key: string;
  /** How far it follows a changing tool list. */
  readonly view: "dynamic" | "hybrid" | "fixed";
  /** Its own spelling of an entry, where that differs from the usual one. */
  entry?(launch: Launch): JsonObject;
}

type Launch = { command: string; args: string[]; env: JsonObject };

const { env } = process;
const roaming = () => env.APPDATA || join(homedir(), "AppData", "Roaming");
const xdgConfig = () => env.XDG_CONFIG_HOME || join(homedir(), ".config");

function appFolder(app: string): string {
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", app);
  return join(process.platform === "win32" ? roaming() : xdgConfig(), app);
}

function claudeDesktopFolder(): string {
  if (process.platform !== "win32") return appFolder("Claude");
  // Windows gives the packaged (MSIX) app a private copy of APPDATA, which hides the shared one from it.
  const local = env.LOCALAPPDATA || join(homedir(), "AppData", "Local");
  const packaged = join(local, "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming", "Claude");
  return existsSync(packaged) ? packaged : appFolder("Claude");
}

function zedFolder(): string {
  if (process.platform === "darwin") return join(homedir(), ".config", "zed");
  return process.platform === "win32" ? join(roaming(), "Zed") : join(xdgConfig(), "zed");
}

const typed = (launch: Launch) => ({ type: "stdio", ...launch });

/** Those with a config in the project come first, since `pawl init` takes the first that it finds. */
export const CLIENTS = {
  "claude-code": { file: () => resolve(".mcp.json"), key: "mcpServers", view: "dynamic" },
  cursor: { file: () => resolve(".cursor", "mcp.json"), key: "mcpServers", view: "hybrid", entry: typed },
  vscode: { file: () => resolve(".vscode", "mcp.json"), key: "servers", view: "hybrid", entry: typed },
  gemini: { file: () => resolve(".gemini", "settings.json"), key: "mcpServers", view: "dynamic" },
  "claude-desktop": {
    file: () => join(claudeDesktopFolder(), "claude_desktop_config.json"),
    key: "mcpServers",
    view: "fixed",
  },
  zed: { file: () => join(zedFolder(), "settings.json"), key: "context_servers", view: "dynamic" },
  codex: {
    file: () => resolve(env.CODEX_HOME || join(homedir(), ".codex"), "config.toml"),
    key: "mcp_servers",
    view: "fixed",
  },
  opencode: {
    file: () => resolve(existsSync("opencode.jsonc") ? "opencode.jsonc" : "opencode.json"),
    key: "mcp",
    view: "hybrid",
    entry: ({ command, args, env }: Launch) => ({ type: "local", command: [command, ...args], environment: env }),
  },
} satisfies Record<string, Client>;

export type ClientName = keyof typeof CLIENTS;

export const geminiUserFile = (name: string) => resolve(env.GEMINI_CLI_HOME || homedir(), ".gemini", name);

/** Configs whose servers a client starts in whichever project it has open. */
export const userConfigs = () => [
  CLIENTS.zed.file(),
  CLIENTS.codex.file(),
  resolve(env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
  geminiUserFile("settings.json"),
  join(homedir(), ".cursor", "mcp.json"),
  join(appFolder("Code"), "User", "mcp.json"),
  join(homedir(), ".codeium", "windsurf", "mcp_config.json"),
];

/** Where `pawl init` looks, in order. A new place goes last, so that no setup gets another source than it had. */
export const knownConfigs = () =>
  new Set([
    ...Object.values(CLIENTS).flatMap((client) => (client === CLIENTS.opencode ? [] : client.file())),
    ...userConfigs(),
    resolve(".zed", "settings.json"),
    resolve(".codex", "config.toml"),
    CLIENTS.opencode.file(),
  ]);

/** What a client's entry for a workflow is called: the first of these that no other server has. */
export function entryNames(workflowName: string): [string, string] {
  const name = workflowName.replaceAll(/[^\w-]+/g, "-").replace(/^-*$/, "pawl");
  return [name, `pawl-${name}`];
}
