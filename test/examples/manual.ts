import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { inProject } from "../support/sandbox.js";

export function blocksOf(page) {
  const markdown = readFileSync(inProject(page), "utf8").replaceAll("\r", "");
  return [...markdown.matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, text]) => ({ language, text }));
}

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

/** Saves a page's files in a sandbox, and holds each command of a `console` block to the output that it shows. */
export async function follow(page, { pawl, path, write }) {
  let approval = "";
  async function run(command) {
    const [line, ...output] = command.trimEnd().split("\n");
    const words = [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const { stdout } = await pawl(...words.map((word) => (word === "ID" ? approval : word)));
    expect(stdout.trimEnd(), line).toMatch(patternOf(output.join("\n")));
    approval = /pawl approve (\S+)/.exec(stdout)?.[1] ?? approval;
  }

  for (const { language, text } of blocksOf(page)) {
    const file = /^# (\S+)/.exec(text)?.[1] ?? "mcp.json";
    if (language === "console") for (const command of text.split(/^\$ pawl /m).slice(1)) await run(command);
    else if (language === "diff") write(file, patched(readFileSync(path(file), "utf8"), text));
    else if (language === "yaml" || language === "json")
      expect(readFileSync(write(file, withLocalServers(text)), "utf8")).not.toContain("npx");
  }
}
