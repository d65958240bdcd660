import { claudeCode } from "./claude-code.js";
import { type HookClient, mcpCall, onPaths, single, textIn } from "./client.js";

const FILE_HEADER = /^[\s\u0085]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*?)\r?$/s;
/** What Codex takes for white space at the end of a header. */
const TRAILING_SPACE = /(?<![\s\u0085])[\s\u0085]+$/;

export const codex: HookClient = {
  events: { SessionStart: "session", UserPromptSubmit: "prompt", PreToolUse: "tool", Stop: "stop" },
  alwaysPass: ["tool_search", "request_user_input", "update_plan"],

  translate(call) {
    const { name, input, cwd } = call;
    switch (name) {
      case "apply_patch":
        return onPaths("edit", filesOfPatch(textIn(input, "command")), cwd);
      case "view_image":
        return onPaths("read", [textIn(input, "path")], cwd);
      case "Bash":
        return single("shell", { command: textIn(input, "command") });
      case "web_search":
        return single("web_search");
      case "spawn_agent":
      case "send_input":
      case "send_message":
      case "followup_task":
      case "list_agents":
      case "wait_agent":
      case "resume_agent":
      case "interrupt_agent":
      case "close_agent":
        return single("agent");
      default:
        return mcpCall(call);
    }
  },

  denial: claudeCode.denial,
};

/** Every file that a patch adds, changes, deletes or moves to. A line that only looks like a header counts too. */
function filesOfPatch(patch: string): string[] {
  return patch
    .split("\n")
    .flatMap((line) => FILE_HEADER.exec(line)?.[1] ?? [])
    .flatMap((path) => [path.replace(TRAILING_SPACE, ""), path]);
}
