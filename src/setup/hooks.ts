import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PawlError } from "../common/errors.js";
import { arrayOf, isJsonObject, type JsonObject, objectOf } from "../common/json.js";
import { isSameFile } from "../common/paths.js";
import { quoteForShell } from "../common/shell-words.js";
import type { ClientName } from "./clients.js";
import { type ConfigFile, parseConfig, withItem, without } from "./config-file.js";

/** How a client is made to run `pawl hook`. */
export interface HookSetup {
  file(): string;
  /** For each event, the group of hooks that runs the command. */
  groups(command: string): Readonly<Record<string, JsonObject>>;
  /** What the user must still do in the client. */
  readonly needs: readonly string[];
}

/** Twice the time after which `pawl hook` gives up by itself. */
const TIMEOUT_S = 30;
/** Without this, a hook that crashes or hangs lets the call through. On a stop it would keep the agent at work. */
const FAIL_CLOSED = { onFailure: "block" };

const group = (command: string, more?: JsonObject) => ({
  hooks: [{ type: "command", command, timeout: TIMEOUT_S, ...more }],
});
const onEach = (events: string[], hooks: JsonObject) => Object.fromEntries(events.map((event) => [event, hooks]));

export const HOOK_SETUPS: Partial<Record<ClientName, HookSetup>> = {
  "claude-code": {
    file: () => resolve(".claude", "settings.json"),
    groups: (command) => ({
      PreToolUse: { matcher: "*", ...group(command, FAIL_CLOSED) },
      ConfigChange: group(command, FAIL_CLOSED),
      ...onEach(["SessionStart", "UserPromptSubmit", "Stop"], group(command)),
    }),
    needs: ["Trust this folder and its MCP server when Claude Code asks. Under --bare it runs no hooks."],
  },
  codex: {
    file: () => resolve(".codex", "hooks.json"),
    groups: (command) => ({
      PreToolUse: group(command, FAIL_CLOSED),
      ...onEach(["SessionStart", "UserPromptSubmit", "Stop"], group(command)),
    }),
    needs: [
      "Trust this folder in Codex, and then each hook under /hooks. Until then it skips them without a word.",
      'For codex exec, add default_tools_approval_mode = "approve" to the server\'s entry.',
    ],
  },
  gemini: {
    file: () => resolve(".gemini", "settings.json"),
    groups(command) {
      const inMilliseconds = { timeout: TIMEOUT_S * 1000 };
      // Gemini CLI takes only exit code 2, with a text, as a failed hook's denial.
      const failingClosed = `${command} || { echo "Pawl's hook failed, so the call is denied." >&2; exit 2; }`;
      return {
        BeforeTool: { matcher: "*", ...group(failingClosed, inMilliseconds) },
        ...onEach(["SessionStart", "BeforeAgent", "AfterAgent"], group(command, inMilliseconds)),
      };
    },
    needs: [
      "Trust this folder in Gemini CLI. Under --skip-trust or --acp, its tools are not governed.",
      'For gemini -p without --yolo, add "trust": true to the server\'s entry.',
    ],
  },
};

/** Whose a hook is: its workflow's path, and the name of that workflow's entry among the client's servers. */
export interface HookOwner {
  readonly workflowPath: string;
  readonly server?: string;
}

const WORD = /(?:'[^']*'|\\.|[^\s'\\])+/.source;
const PAWL_HOOK = new RegExp(`pawl(?:\\.js)?'? hook \\S+ (${WORD})(?: --server (\\S+))?`);

export function hookCommand(script: string, client: ClientName, owner: Required<HookOwner>, ledger?: string): string {
  const words = [process.execPath, script, "hook", client, owner.workflowPath, "--server", owner.server];
  return [...words, ...(ledger ? ["--ledger", ledger] : [])].map(quoteForShell).join(" ");
}

/** Each hook in a client's settings that runs `pawl hook`, and where it stands. */
export function pawlHooksIn(file: ConfigFile) {
  return Object.entries(objectOf(parseConfig(file).hooks)).flatMap(([event, groups]) =>
    arrayOf(groups).flatMap((one, groupIndex) => {
      const hooks = arrayOf(objectOf(one).hooks);
      return hooks.flatMap((hook, index) => {
        const [, word, server] = PAWL_HOOK.exec(String(objectOf(hook).command)) ?? [];
        if (word === undefined) return [];
        const at = ["hooks", event, groupIndex, ...(hooks.length > 1 ? ["hooks", index] : [])];
        return [{ at, server, workflowPath: word.replaceAll(/'([^']*)'|\\(.)/g, "$1$2") }];
      });
    }),
  );
}

/** The settings with `groups` in place of the owner's earlier hooks. All other hooks stay. */
export function withHooks(file: ConfigFile, owner: HookOwner, groups: Readonly<Record<string, JsonObject>>): string {
  const earlier = pawlHooksIn(file).filter(
    ({ workflowPath, server }) => isSameFile(workflowPath, owner.workflowPath) || (server && server === owner.server),
  );
  let { text } = file;
  // From the last, so that the places of the others still hold.
  for (const { at } of earlier.toReversed()) text = without(text, at);

  const { hooks = {} } = parseConfig({ ...file, text });
  for (const [event, added] of Object.entries(groups)) {
    if (!isJsonObject(hooks) || !Array.isArray(hooks[event] ?? [])) {
      const hint = "Make hooks an object with a list for each event.";
      throw new PawlError("invalid_input", `Can't add a hook for ${event} to ${file.path}.`, { hint });
    }
    text = withItem(text, ["hooks", event], added);
  }
  return isDeepStrictEqual(parseConfig({ ...file, text }), parseConfig(file)) ? file.text : text;
}

/** Claude Code's and Gemini CLI's switches for all hooks. */
export function turnsHooksOff(file: ConfigFile): boolean {
  const { disableAllHooks, hooksConfig } = parseConfig(file);
  return disableAllHooks === true || objectOf(hooksConfig).enabled === false;
}
