import { claudeCode } from "./claude-code.js";
import { type HookClient, mcpCall, onFiles, onPaths, single, textIn } from "./client.js";
import { filesOfPatch } from "./codex-patch.js";

export const codex: HookClient = {
  events: { SessionStart: "session", UserPromptSubmit: "prompt", PreToolUse: "tool", Stop: "stop" },
  alwaysPass: ["tool_search", "request_user_input", "update_plan"],

  translate(call) {
    const { name, input, cwd } = call;
    switch (name) {
      case "apply_patch":
        return onFiles(filesOfPatch(textIn(input, "command")), cwd);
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
