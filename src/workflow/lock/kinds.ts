import * as z from "zod";
import { splitUse } from "../catalog.js";
import type { Allow, Workflow } from "../model.js";

/** Some definitions of one server, by their names. */
type Selection = Pick<Allow, "server" | "matches">;

interface KindOfDefinition {
  readonly noun: string;
  /** One definition in a lock file, where its name is its key. */
  readonly shape: z.ZodType;
  /** Those that the workflow could show to a client, or use itself. */
  inUse(workflow: Workflow): Selection[];
}

const object = z.looseObject({});

/** What a lock covers. Each key is also a field of `Listing`, which maps names to definitions of that kind. */
export const KINDS = {
  tools: {
    noun: "tool",
    shape: z.looseObject({
      title: z.string().optional(),
      description: z.string().optional(),
      inputSchema: object,
      outputSchema: object.optional(),
      annotations: object.optional(),
      extras: object.optional(),
    }),
    inUse: toolsInUse,
  },
  prompts: {
    noun: "prompt",
    shape: z.looseObject({ description: z.string().optional(), arguments: z.array(object).optional() }),
    inUse: ({ states }): Selection[] => [...states.values()].flatMap(({ prompts }) => prompts),
  },
  instructions: {
    noun: "text",
    shape: z.looseObject({ text: z.string() }),
    inUse: ({ servers }): Selection[] =>
      Object.keys(servers)
        .filter((server) => servers[server]?.relays?.includes("instructions"))
        .map((server) => ({ server, matches: () => true })),
  },
} satisfies Record<string, KindOfDefinition>;

export type Kind = keyof typeof KINDS;
export const KIND_NAMES = Object.keys(KINDS) as Kind[];

export function usesServer(workflow: Workflow, name: string): boolean {
  return KIND_NAMES.some((kind) => KINDS[kind].inUse(workflow).some(({ server }) => server === name));
}

function toolsInUse({ calls, notify, claims, states }: Workflow): Selection[] {
  const called = [...calls.values()].flatMap((call) => [call, call.undo, ...call.lookUps]);
  const claimed = claims.flatMap((claim) =>
    claim.kind === "only_after" ? [...claim.calls, claim.tool, ...claim.notSince] : claim.calls,
  );
  const named = [...[...called, notify].flatMap((call) => call?.use ?? []), ...claimed].map(splitUse);
  return [
    ...named.map(({ server, tool }) => ({ server, matches: (name: string) => name === tool })),
    ...[...states.values()].flatMap(({ allow }) => allow),
  ];
}
