import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import type { ImportedServer } from "./import-config.js";

interface StarterTool {
  readonly use: string;
  readonly effect: "read" | "write";
}

const LONGEST_NAME = 40;
/** What a workflow accepts as the name of a tool. */
const VALID_NAME = /^(?!pawl_)[\w-]{1,64}$/;
const OWN_TOOLS = ["begin_changes", "finish"];

/**
 * Every tool under a name of its own that clients accept. One that does not say that it only reads is a write.
 * In an `open` workflow a tool keeps its name wherever it can, and all that share a name get their server's prefix.
 */
export function nameTools(servers: readonly ImportedServer[], { open = false } = {}): Map<string, StarterTool> {
  const all = servers.flatMap(({ name: server, tools }) => tools.map((tool) => ({ server, tool })));
  const clean = (text: string) => text.replaceAll(/[^\w-]/g, "_").slice(0, LONGEST_NAME);
  const isShared = (name: string) => all.filter(({ tool }) => tool.name === name).length > 1;
  const kept = new Set(
    all.map(({ tool }) => tool.name).filter((one) => open && VALID_NAME.test(one) && !isShared(one)),
  );
  const reserved = open ? kept : new Set(OWN_TOOLS);
  const named = new Map<string, StarterTool>();
  const isTaken = (name: string) => named.has(name) || reserved.has(name) || !VALID_NAME.test(name);
  const freeName = (server: string, own: string) => {
    let name = isTaken(clean(own)) || (open && isShared(own)) ? clean(`${server}_${own}`) : clean(own);
    for (let count = 2; isTaken(name); count++) name = clean(`t${count}_${own}`);
    return name;
  };
  for (const { server, tool } of all) {
    named.set(kept.has(tool.name) ? tool.name : freeName(server, tool.name), {
      use: `${server}.${tool.name}`,
      effect: tool.annotations?.readOnlyHint === true ? "read" : "write",
    });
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
  const having = (effect: StarterTool["effect"], more?: object) =>
    Object.fromEntries(
      [...tools].filter(([, tool]) => tool.effect === effect).map(([key, tool]) => [key, { ...tool, ...more }]),
    );
  const finish = { description: "The work is complete.", goto: "done" };

  return `${preamble(name, imported)}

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

/** The text of a workflow that offers every tool and refuses nothing, so that the ledger records what an agent does. */
export function openText(
  name: string,
  imported: readonly ImportedServer[],
  tools: ReadonlyMap<string, StarterTool>,
): string {
  return `${preamble(name, imported)}

# Every tool is on offer, no call is held back, and the ledger records each one.
# Add a rule, and see what it would have refused: pawl replay FILE --since 7d
${block({ tools: Object.fromEntries(tools) }, 0)}

${block(everythingRelayed(imported), 0)}
`;
}

/** Prompts can't be renamed, so of two with one name only the first is offered. */
function everythingRelayed(servers: readonly ImportedServer[]): object {
  const prompts = servers.flatMap(({ name, prompts: own }, index) => {
    const free = own.filter((prompt) => !servers.slice(0, index).some((other) => other.prompts.includes(prompt)));
    return (free.length && free.length === own.length ? ["*"] : free).map((prompt) => `${name}.${prompt}`);
  });
  return { resources: Object.fromEntries(servers.map(({ name }) => [name, ["**"]])), prompts };
}

function preamble(name: string, imported: readonly ImportedServer[]): string {
  const servers = Object.fromEntries(imported.map((server) => [server.name, server.settings]));
  const logins = imported
    .filter(({ needsLogin }) => needsLogin)
    .map((server) => `# ${loginAdvice("FILE", server.name)}\n`);
  const schema = pathToFileURL(createRequire(import.meta.url).resolve("pawl-mcp/workflow.schema.json"));
  return `# yaml-language-server: $schema=${schema}
# After each edit, run: pawl check FILE
${block({ pawl: 1, name }, 0)}

# The MCP servers that pawl stands in front of. \${VAR} is read from the environment.
${logins.join("")}${block({ servers }, 0)}`;
}

function block(value: object, depth: number): string {
  const text = stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd();
  return text.replaceAll(/^/gm, "  ".repeat(depth));
}
