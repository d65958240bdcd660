// How to start each client in its most permissive mode, and how its model spells each kind of call.
import { join, resolve } from "node:path";
import { generateContent, messages, responses } from "./apis.js";

const installed = (path) => resolve("clients/node_modules", path);
const KEY = "made-up";

const claudeCode = {
  api: messages,
  hooksFile: ".claude/settings.json",
  launch: ({ url, home, prompt }) => ({
    command: [
      installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`),
      ...["-p", prompt, "--dangerously-skip-permissions"],
    ],
    env: {
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: url,
      CLAUDE_CODE_TMPDIR: home,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // Otherwise no request shows which of a server's tools the client has.
      ENABLE_TOOL_SEARCH: "false",
    },
  }),
  // It goes on showing a tool that the server has withdrawn.
  keepsOldTools: true,
  listedName: (server, tool) => `mcp__${server}__${tool}`,
  pawl: (server, tool, input) => ({ tool: claudeCode.listedName(server, tool), input }),
  shell: (command) => ({ tool: "Bash", input: { command } }),
  // It refuses by itself to write a file that the model has not read.
  beforeWrite: (file_path) => ({ tool: "Read", input: { file_path } }),
  write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
  delegate: (prompt) => ({
    tool: "Agent",
    input: { description: "Help", prompt, subagent_type: "general-purpose", run_in_background: false },
  }),
};

const gemini = {
  api: generateContent,
  hooksFile: ".gemini/settings.json",
  homeFiles: (project) => ({
    ".gemini/trustedFolders.json": { [project]: "TRUST_FOLDER" },
    ".gemini/settings.json": {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      model: { disableLoopDetection: true },
    },
  }),
  launch: ({ url, home, prompt }) => ({
    command: [
      ...[process.execPath, installed("@google/gemini-cli/bundle/gemini.js")],
      ...["-m", "gemini-2.5-pro", "-p", prompt, "--yolo"],
    ],
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, TMPDIR: home },
  }),
  listedName: (server, tool) => `mcp_${server}_${tool}`,
  pawl: (server, tool, input) => ({
    tool: gemini.listedName(server, tool),
    input: { ...input, wait_for_previous: true },
  }),
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
  write: (file_path, content) => ({ tool: "write_file", input: { file_path, content } }),
  delegate: (prompt) => ({ tool: "invoke_agent", input: { agent_name: "generalist", prompt } }),
  report: { tool: "complete_task", input: { result: { response: "Done." } } },
};

const codex = {
  api: responses,
  hooksFile: ".codex/hooks.json",
  launch: ({ url, home, project, prompt }) => ({
    command: [
      ...[process.execPath, installed("@openai/codex/bin/codex.js")],
      ...[
        'model="gpt-5.5"',
        'model_provider="mock"',
        `model_providers.mock={name="mock",base_url="${url}/v1",env_key="MOCK_KEY",wire_api="responses"}`,
        `projects={${JSON.stringify(project)}={trust_level="trusted"}}`,
        ...["check_for_update_on_startup", "analytics.enabled", "features.plugins"].map((key) => `${key}=false`),
      ].flatMap((setting) => ["-c", setting]),
      ...["exec", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust", prompt],
    ],
    env: { MOCK_KEY: KEY, CODEX_HOME: join(home, ".codex") },
  }),
  // It shows a server's tools only to a model that searches, and does not wait for the server to start.
  search: { tool: "tool_search", input: { query: "pawl_call" } },
  pawl: (server, tool, input) => ({
    tool: `mcp__${server.replaceAll("-", "_")}.pawl_call`,
    input: { tool, arguments: input },
  }),
  shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
  write: (path, content) => codex.patch({ [path]: content }),
  patch(files) {
    const parts = Object.entries(files).map(([path, text]) => `*** Add File: ${path}\n${text.replace(/^/gm, "+")}`);
    return { tool: "apply_patch", input: ["*** Begin Patch", ...parts, "*** End Patch"].join("\n") };
  },
  delegate: (message) => ({ tool: "multi_agent_v1.spawn_agent", input: { message } }),
};

export const CLIENTS = { "claude-code": claudeCode, codex, gemini };
