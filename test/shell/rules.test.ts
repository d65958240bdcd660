import { expect, test } from "vitest";
import { lintWorkflow } from "../../src/analysis/lint/index.js";
import { defineWorkflow } from "../../src/workflow/index.js";
import { project, shellTool } from "./support.js";

function codesOf({ tool = shellTool(), shell = {}, ...more }) {
  const definition = { pawl: 1, name: "t", servers: { sh: { type: "shell", ...shell } }, ...more };
  try {
    return lintWorkflow(defineWorkflow({ ...definition, tools: { tool, ...more.tools } })).map(({ code }) => code);
  } catch (error) {
    return error.diagnostics.map(({ code }) => code);
  }
}

const input = { type: "object", properties: { text: { type: "string" } } };
const TEXT = "${{ args.text }}";
const taking = (bound) => ({ tool: shellTool(bound, { input }) });

test.each([
  ["a model's text in a shell's text", taking({ command: `grep ${TEXT}` }), ["command_injection"]],
  ["a model's text as the program", taking({ command: [TEXT] }), ["command_injection"]],
  ["a model's text as a script", taking({ command: ["bash", "-lc", `echo ${TEXT}`] }), ["command_injection"]],
  ["a model's text as a path to write", taking({ command: "make", write: [TEXT] }), ["command_injection"]],
  ["the goal in a shell's text", taking({ command: "echo ${{ goal }}" }), ["command_injection"]],
  [
    "a model's text by way of a variable",
    { ...taking({ command: "ls ${{ vars.v }}" }), vars: { v: "" }, tools: { note: { input, set: { v: TEXT } } } },
    ["command_injection"],
  ],
  ["a model's text as an argument", taking({ command: ["git", "commit", "-m", TEXT] }), []],
  ["a variable that no model sets", { ...taking({ command: "ls ${{ vars.v }}" }), vars: { v: "src" } }, []],
  ["a right in input", { tool: shellTool({}, { input: { properties: { write: {} } } }) }, ["bound_argument"]],
  ["a write that claims to read", { tool: shellTool({ write: ["a"] }, { effect: "read" }) }, ["invalid_value"]],
  [
    "a look-up that writes",
    { tool: { look_up: { a: shellTool({ command: "a", write: ["a"] }) } } },
    ["look_up_writes"],
  ],
  ["a path that is no list", { tool: shellTool({ write: "src" }) }, ["invalid_value"]],
  ["an address for a host", { tool: shellTool({ network: ["https://example.com"] }) }, ["invalid_value"]],
  ["every host", { tool: shellTool({ network: ["*"] }) }, ["invalid_value"]],
  ["a glob to hide", { shell: { hide: ["*.pem"] } }, ["invalid_value"]],
  ["an upstream's key", { shell: { command: "bash" } }, ["misplaced_key"]],
  ["a shell's key on an upstream", { servers: { sh: { command: "a", hide: [".env"] } } }, ["misplaced_key"]],
])("check judges %s", (_, definition, codes) => {
  expect(codesOf(definition)).toEqual(codes);
});

test("check, test and prove know a shell's schema and its rules without starting anything", async () => {
  const tools = {
    look: shellTool({ write: [] }),
    open: shellTool({}, { input: { type: "object" } }),
    change: shellTool({ write: ["src"] }),
    fetch: shellTool({ network: ["example.com"] }),
  };
  const prove = [{ calls: ["sh.run"], at_most: 0 }];
  const { box, workflow, write } = project({ tools, prove });
  const timesOut = (call, expected) => ({ call, arguments: { command: "a" }, fault: "timeout", expect: expected });
  const refused = (call, args) => ({ call, arguments: args, expect: { code: "invalid_arguments" } });
  const steps = [
    refused("look", { command: 5 }),
    refused("change", { command: "a", network: ["example.com"] }),
    refused("open", { command: "a", write: ["/"] }),
    timesOut("look", { code: "timeout" }),
    timesOut("change", { code: "timeout", status: "active" }),
    timesOut("fetch", { code: "in_doubt", offer: ["look", "open"] }),
  ];
  write("workflow.test.yaml", JSON.stringify({ scenarios: [{ name: "rules", steps }] }));
  const misspelt = project({ tools: { a: { use: "sh.exec" }, b: shellTool({ writes: [] }) } }, { unix_sockets: true });

  const [tested, proved, checked] = await Promise.all([
    box.pawl("test", workflow),
    box.pawl("prove", workflow),
    box.json("check", "--offline", misspelt.workflow),
  ]);
  expect(tested).toMatchObject({ code: 0 });
  expect(proved.stdout).toMatch(/violated.*calls \w+ with {"command":/s);
  expect(checked.map(({ code }) => code).sort()).toEqual(["unix_sockets", "unknown_argument", "unknown_tool"]);
});
