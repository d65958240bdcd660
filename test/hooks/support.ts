import { sandbox } from "../support/sandbox.js";

export const TEST_FIRST = {
  vars: { edits: 0 },
  allow: ["ide.read", "ide.search"],
  states: {
    red: {
      instructions: "Write a test that fails.",
      tools: {
        edit: {
          use: "ide.edit",
          require: [{ that: 'within(args.path, "test")', else: "Only tests for now." }],
          set: { edits: "${{ vars.edits + 1 }}" },
        },
        edit_docs: { use: "ide.edit", require: [{ that: 'within(args.path, "docs")', else: "Or docs." }] },
        advance: { goto: "green" },
      },
    },
    green: {
      instructions: "Make it pass.",
      allow: ["ide.edit"],
      tools: {
        stop: { use: "ide.stop", require: [{ that: "false", else: "The tests still fail." }] },
        finish: { goto: "done" },
      },
    },
    done: { final: "success" },
  },
};

const EVENTS = {
  "claude-code": { tool: "PreToolUse", prompt: "UserPromptSubmit", stop: "Stop", session: "SessionStart" },
  codex: { tool: "PreToolUse", prompt: "UserPromptSubmit", stop: "Stop", session: "SessionStart" },
  gemini: { tool: "BeforeTool", prompt: "BeforeAgent", stop: "AfterAgent", session: "SessionStart" },
};

export const patch = (...headers) => ({
  command: ["*** Begin Patch", ...headers.flatMap((header) => [`*** ${header}`, "+x"]), "*** End Patch"].join("\n"),
});

/** A project with a workflow that governs the client `ide`. This process stands for the client. */
export function project(definition = TEST_FIRST) {
  const box = sandbox();
  box.env.HOME = box.path("user");
  const file = box.workflow({ ...definition, servers: { ide: { type: "client" }, ...definition.servers?.(box) } });

  /** One chat's hooks, through the built command. Each resolves to what it printed, with its `denial` or `context`. */
  const chat = (id = "chat-1", client = "claude-code") => {
    const fire = async (kind, fields) => {
      const event = { session_id: id, cwd: box.folder, hook_event_name: EVENTS[client][kind] ?? kind, ...fields };
      const { code, stdout, stderr } = await box.pawl("hook", client, file, { input: JSON.stringify(event) });
      if (code !== 0) throw new Error(`The hook exited with ${code}: ${stderr}`);
      const printed = stdout ? JSON.parse(stdout) : undefined;
      const { permissionDecisionReason, additionalContext } = printed?.hookSpecificOutput ?? {};
      return { printed, denial: permissionDecisionReason ?? printed?.reason, context: additionalContext };
    };
    return {
      fire,
      prompt: (prompt = "Add a feature") => fire("prompt", { prompt }),
      /** Resolves to the denial, if there is one. */
      tool: async (tool_name, tool_input = {}, more = {}) =>
        (await fire("tool", { tool_name, tool_input, ...more })).denial,
      stop: async () => (await fire("stop")).denial,
    };
  };
  const calls = async (run = "chat-1") => (await box.json("log", run)).filter(({ type }) => type === "call");
  return { ...box, file, chat, calls, serve: (view = "hybrid") => box.connect(file, { flags: ["--tools", view] }) };
}
