import * as z from "zod";
import type { Json, JsonObject } from "../common/json.js";
import { type Listing, splitUse } from "./catalog.js";
import type { Workflow } from "./model.js";

/** The arguments that widen a command's rights. Only the workflow may give them. */
export const RIGHTS = ["write", "network"] as const;

const HOST = /^((\*\.[\w-]+\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:.]+\])(:\d{1,5})?$/i;
const word = z.string("must be a text").refine((text) => !text.includes("\0"), "can't hold a NUL character");

export const shellPath = word
  .min(1, "can't be empty")
  .refine((path) => !/[*?]/.test(path), "must name a file or a whole folder, with no * or ?");

export const commandArguments = z.strictObject({
  command: z
    .union([word.min(1), z.array(word).min(1)], "must be a text or a list of texts, and not empty")
    .describe("A text for bash, or a program and its arguments as a list, which no shell reads."),
  write: z.array(shellPath, "must be a list of paths").optional(),
  network: z
    .array(
      word.regex(HOST, "must name hosts, such as example.com, *.example.com or 127.0.0.1:8080"),
      "must be a list of hosts",
    )
    .optional(),
});

export type CommandArguments = z.infer<typeof commandArguments>;

/** What a server of `type: shell` offers. A call that binds one of `RIGHTS` is compiled to a write. */
export function shellListing(): Listing {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(commandArguments);
  const run = {
    name: "run",
    description:
      "Runs a command in the project's folder, in a sandbox. It can write to $TMPDIR, which is new for each call. " +
      "Other writes and the network fail unless the current state opens them. Whatever it starts ends with it.",
    inputSchema: inputSchema as JsonObject,
    outputSchema: {
      type: "object",
      properties: { exit_code: { type: "integer" }, stdout: { type: "string" }, stderr: { type: "string" } },
      required: ["exit_code", "stdout", "stderr"],
      additionalProperties: false,
    },
    annotations: { readOnlyHint: true },
  };
  return { tools: new Map([[run.name, run]]) };
}

/** Whether `use` is the tool of a confined shell. */
export function isCommand({ builtIn }: Pick<Workflow, "builtIn">, use: string | undefined): boolean {
  return use !== undefined && builtIn.get(splitUse(use).server) === "shell";
}

/** Whether this value of `write` or `network` may open anything. */
export function grantsRight(value: Json | undefined): boolean {
  return value !== undefined && !(Array.isArray(value) && value.length === 0);
}
