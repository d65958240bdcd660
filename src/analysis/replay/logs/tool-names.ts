import { splitUse, type Workflow } from "../../../workflow/index.js";
import type { LoggedCall } from "./conversation.js";

/** The gate's own tools. */
export const [CALL, START, STATUS] = ["pawl_call", "pawl_start", "pawl_status"];

/** What clients put between a server's name and a tool's. */
const SEPARATOR = /__|[_./:-]/g;
const LONGEST_PREFIX = 200;

interface Named {
  readonly tool: string;
  readonly server?: string;
}

/** Finds the workflow's tool behind the name that a client showed the model, such as `mcp__shop__refund`. */
export class ToolNames {
  readonly #ownName: string;
  /** The workflow's servers, by their names as any client may have rewritten them. */
  readonly #servers: ReadonlyMap<string, string>;
  /** The names that the workflow spells out, each with its `use`. */
  readonly #offered: ReadonlyMap<string, string | undefined>;
  readonly #uses: ReadonlySet<string>;
  /** The `server.tool` for each upstream tool's own name. */
  readonly #useByName: ReadonlyMap<string, string>;

  constructor({ name, servers, builtIn, calls, states }: Workflow) {
    this.#ownName = plain(name);
    this.#servers = new Map([...Object.keys(servers), ...builtIn.keys()].map((server) => [plain(server), server]));
    const tools = [...calls.values()].filter(({ kind }) => kind !== "step");
    const allowed = [...states.values()].flatMap(({ allow }) => allow).filter(({ isGlob }) => !isGlob);
    this.#offered = new Map([
      ...[CALL, START, STATUS, ...allowed.map(({ pattern }) => pattern)].map((name) => [name, undefined] as const),
      ...tools.map(({ name, use }) => [name, use] as const),
    ]);
    const uses = [...tools.flatMap(({ use }) => use ?? []), ...allowed.map((one) => `${one.server}.${one.pattern}`)];
    this.#uses = new Set(uses);
    this.#useByName = new Map(uses.reverse().map((use) => [splitUse(use).tool, use]));
  }

  /** The tool's name without a prefix, and the `server.tool` that it stands for, if that can be told. */
  resolve({ name, server: given }: Pick<LoggedCall, "name" | "server">): { tool: string; use?: string } {
    const { tool, server: prefix = "" } = given === undefined ? this.#split(name) : { tool: name, server: given };
    const server = this.#servers.get(plain(prefix));
    const direct = server && `${server}.${tool}`;
    // Behind the gate the prefix is the workflow's name, which a server may have too.
    const mayBeGate = plain(prefix) === this.#ownName;
    if (direct && (!mayBeGate || this.#uses.has(direct))) return { tool, use: direct };
    return { tool, use: (this.#offered.has(tool) ? this.#offered : this.#useByName).get(tool) };
  }

  #split(name: string): Named {
    if (this.#isKnown(name)) return { tool: name };
    const [marker = ""] = /^(functions\.)?(mcp(__|_))?/.exec(name) ?? [];
    const rest = name.slice(marker.length);
    const isMcp = marker.includes("mcp");
    const splits = [...rest.slice(0, LONGEST_PREFIX).matchAll(SEPARATOR)].map(({ index, 0: separator }) => {
      const [server, tool] = [rest.slice(0, index), rest.slice(index + separator.length)];
      const isServer = this.#servers.has(plain(server)) || plain(server) === this.#ownName;
      // A single underscore or hyphen is as likely to be part of the tool's own name, as in git_status.
      const isMarked = marker.endsWith("__")
        ? separator === "__" || separator === "."
        : isMcp || !/^[_-]$/.test(separator);
      return { server, tool, isServer, isMarked, isKnown: this.#isKnown(tool) };
    });
    return (
      splits.find(({ isServer, isMarked }) => isServer && isMarked) ??
      splits.find(({ isServer, isKnown }) => isServer && isKnown) ??
      (marker.endsWith("__") ? splits.find(({ isMarked }) => isMarked) : undefined) ??
      (this.#isKnown(rest) ? undefined : splits.find(({ isMarked, isKnown }) => isMarked && isKnown)) ?? { tool: rest }
    );
  }

  #isKnown(name: string): boolean {
    return this.#offered.has(name) || this.#useByName.has(name);
  }
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll(/\W+/g, "_");
}
