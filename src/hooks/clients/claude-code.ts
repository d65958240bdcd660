import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isJsonObject, type JsonObject } from "../../common/json.js";
import { isInside, resolveLinks } from "../../common/paths.js";
import { editsIn, type HookClient, mcpCall, onFiles, onPaths, searchRoot, single, textIn } from "./client.js";

export const claudeCode: HookClient = {
  events: {
    SessionStart: "session",
    UserPromptSubmit: "prompt",
    PreToolUse: "tool",
    Stop: "stop",
    ConfigChange: "settings",
  },
  alwaysPass: [
    ...["ToolSearch", "AskUserQuestion", "Skill", "EnterPlanMode", "ExitPlanMode"],
    ...["TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList"],
  ],

  translate(call) {
    const { name, input, cwd, event } = call;
    // Claude Code trims a path before it opens it.
    const spellings = (path: string) => [path.trim(), path];
    switch (name) {
      case "Read":
        return onPaths("read", spellings(textIn(input, "file_path")), cwd);
      case "Edit":
      case "MultiEdit":
      case "Write":
        return onFiles([{ paths: spellings(textIn(input, "file_path")), edits: editsIn(input) }], cwd);
      case "NotebookEdit":
        return onPaths("edit", spellings(textIn(input, "notebook_path")), cwd);
      case "Glob":
        return onPaths("search", spellings(searchRoot(input.path, input.pattern)), cwd);
      case "Grep":
      case "LS":
        return onPaths("search", spellings(searchRoot(input.path)), cwd);
      case "Bash":
      case "PowerShell":
        return single("shell", { command: textIn(input, "command") });
      case "WebFetch":
        return single("fetch", { url: textIn(input, "url") });
      case "WebSearch":
        return single("web_search");
      case "Agent":
      case "Task":
        return single("agent");
      default:
        return mcpCall(call, isJsonObject(event.mcp_server) ? event.mcp_server.name : undefined);
    }
  },

  isPlanFile(path) {
    const plans = resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "plans");
    return path.endsWith(".md") && isInside(path, resolveLinks(plans));
  },

  denial: (event, reason): JsonObject =>
    event === "PreToolUse"
      ? { hookSpecificOutput: { hookEventName: event, permissionDecision: "deny", permissionDecisionReason: reason } }
      : { decision: "block", reason },
};
