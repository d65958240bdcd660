import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import type { ImportedServer } from "./import-config.js";

interface StarterTool {
  readonly use: string;
  readonly effect: "read" | "write";
}

const LONGEST_NAME = 40;
const OWN_TOOLS = ["begin_changes", "finish"];

/** Every tool under a name of its own that clients accept. One that does not say that it only reads is a write. */
export function nameTools(servers: readonly ImportedServer[]): Map<string, StarterTool> {
  const named = new Map<string, StarterTool>();
  const clean = (text: string) => text.replaceAll(/[^\w-]/g, "_").slice(0, LONGEST_NAME);
  const isTaken = (name: string) => named.has(name) || OWN_TOOLS.includes(name) || name.startsWith("pawl_");
  for (const { name: server, tools } of servers) {
    for (const tool of tools) {
      let name = isTaken(clean(tool.name)) ? clean(`${server}_${tool.name}`) : clean(tool.name);
      for (let count = 2; isTaken(name); count++) name = clean(`t${count}_${tool.name}`);
      named.set(name, {
        use: `${server}.${tool.name}`,
        effect: tool.annotations?.readOnlyHint === true ? "read" : "write",
      });
    }
  }
  return named;
}

export function loginAdvice(file: string, server: string): string {
  return `${server} needs a sign-in: pawl login ${file} ${server}. Then add its tools, or delete the file and run pawl init again.`;
}

/** The text of a first workflow: reads are open, and writes wait behind a state and an approval. */
export function starterText(
  name: string,
  imported: readonly ImportedServer[],
  tools: ReadonlyMap<string, StarterTool>,
): string {
  const servers = Object.fromEntries(imported.map((server) => [server.name, server.settings]));
  const logins = imported
    .filter(({ needsLogin }) => needsLogin)
    .map((server) => `# ${loginAdvice("FILE", server.name)}\n`);
  const schema = pathToFileURL(createRequire(import.meta.url).resolve("pawl-mcp/workflow.schema.json"));
  const block = (value: object, depth: number) => {
    const text = stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd();
    return text.replaceAll(/^/gm, "  ".repeat(depth));
  };
  const having = (effect: StarterTool["effect"], more?: object) =>
    Object.fromEntries(
      [...tools].filter(([, tool]) => tool.effect === effect).map(([key, tool]) => [key, { ...tool, ...more }]),
    );
  const finish = { description: "The work is complete.", goto: "done" };

  return `# yaml-language-server: $schema=${schema}
# After each edit, run: pawl check FILE
${block({ pawl: 1, name }, 0)}

# The MCP servers that pawl stands in front of. \${VAR} is read from the environment.
${logins.join("")}${block({ servers }, 0)}

# On offer in every state: the tools that their server marks as read-only.
${block({ tools: having("read") }, 0)}

initial: reading
states:
  reading:
    instructions: Find out what you need. If something must change, say what, and call begin_changes.
    tools:
      begin_changes:
        description: Move on to the tools that change things.
        goto: changing
${block({ finish }, 3)}

  changing:
    kind: processing
    instructions: Make the changes. A person approves each one.
    # Each call waits for the user, or for "pawl approve" where the client can't ask.
    # Delete the tools that the agent should never have. If one only reads, move it up and write effect: read.
    tools:
${block({ ...having("write", { approval: { by: "user" } }), finish }, 3)}

  done: { final: success }
`;
}
