import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { inProject, sandbox } from "../support/sandbox.js";

const page = readFileSync(inProject("docs/start.md"), "utf8").replaceAll("\r", "");
const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, text]) => ({ language, text }));

/** In the page's output, `…` stands for any text, and a line of it for any lines. */
function patternOf(shown) {
  const parts = shown.split(/\n?…\n?/).map((part) => part.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s");
}

/** The same servers, without the download. */
function withLocalServers(text) {
  return text.replaceAll(/"?npx"?(, "?args"?: \[)"?-y"?, "(.*?)"/g, (_, between, name) => {
    return `"node"${between}${JSON.stringify(inProject(`node_modules/${name}/dist/index.js`))}`;
  });
}

/** A diff that takes nothing out adds its lines at the end. */
function patched(text, diff) {
  const linesOf = (sign) => diff.match(new RegExp(`(?<=^[${sign}]).*\\n`, "gm"))?.join("") ?? "";
  if (!linesOf("-")) return text + linesOf("+");
  expect(text).toContain(linesOf("-"));
  return text.replace(linesOf("-"), () => linesOf("+"));
}

// Twenty commands run one after another, which a busy machine takes long over.
test("a user records an agent, replays, observes and enforces a rule, and sees what the tutorial shows", {
  timeout: 300_000,
}, async () => {
  const { pawl, json, connect, path, write } = sandbox();
  mkdirSync(path("notes"));

  let approval = "";
  async function run(command) {
    const [line, ...output] = command.trimEnd().split("\n");
    const words = [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const { stdout } = await pawl(...words.map((word) => (word === "ID" ? approval : word)));
    expect(stdout.trimEnd(), line).toMatch(patternOf(output.join("\n")));
    approval = /pawl approve (\S+)/.exec(stdout)?.[1] ?? approval;
  }

  for (const { language, text } of blocks) {
    const file = /^# (\S+)/.exec(text)?.[1] ?? "mcp.json";
    if (language === "console") for (const command of text.split(/^\$ pawl /m).slice(1)) await run(command);
    else if (language === "diff") write(file, patched(readFileSync(path(file), "utf8"), text));
    else if (language !== "sh") expect(readFileSync(write(file, withLocalServers(text)), "utf8")).not.toContain("npx");
  }

  // An MCP client meets the rule as the shell did.
  const agent = await connect("workflow.yaml");
  expect((await agent.call("write_file", { path: "again.sh", content: "" })).code).toBe("requirement_failed");
  expect(readdirSync(path("notes")).sort()).toEqual(["list.sh", "tidy.sh", "todo.md", "todo.txt"]);
  const { calls } = await json("search", "--rule", "only_markdown");
  expect(calls.map((call) => `${call.arguments.path} ${call.outcome}`)).toEqual([
    "again.sh refused",
    "wipe.sh refused",
    "list.sh success",
  ]);
});
