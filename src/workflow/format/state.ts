import * as z from "zod";
import { bindings, condition, count, duration, each, edge, jsonSchema, text } from "./parts.js";
import type { Pruned } from "./shape.js";
import { step, tool } from "./tool.js";

const instruction = z.strictObject({
  when: condition.optional().describe("The text is shown only while this is true."),
  text: z.string().describe("What the model is told."),
});

const route = edge.extend({
  keywords: z.array(text).min(1).optional().describe("The move is made if the goal has one of these words."),
});

const minion = z.strictObject({
  model: text.optional().describe("A name under models. Default: the only one."),
  max_turns: count.optional().describe("How many times the model may be asked. Default: 10."),
  max_tokens: count.optional().describe("How many tokens it may use in all."),
  timeout: duration.optional().describe("How long it may work. Default: 5m."),
  each: each.optional().describe("Starts one minion for each item of a list."),
});

/** The keys that the top level shares with every state. */
export const sharedKeys = {
  instructions: z
    .union(
      [z.string(), z.array(z.union([z.string(), instruction], "must be a text, or {when, text}"))],
      "must be a text, or a list of texts",
    )
    .optional()
    .describe("What the model is told here."),
  allow: z.array(text).optional().describe("Upstream tools to offer as they are: server.tool, or a glob."),
  resources: z
    .record(z.string(), z.array(text))
    .optional()
    .describe("For each server, the URIs that the client may read. * stays within a segment, and ** does not."),
  prompts: z.array(text).optional().describe("Upstream prompts to offer as they are: server.prompt, or a glob."),
  tools: z.record(z.string(), tool).optional().describe("The tools on offer, by name, with their rules."),
  next: z
    .union([text, z.array(route)], "must be a state's name, or a list of {when, goto} and {keywords, goto}")
    .optional()
    .describe("Moves that are tried after the steps and after every change. The first match wins."),
  after: z.record(z.string(), text).optional().describe("Timers: a duration, and the state to move to after it."),
  on_error: text.optional().describe("The state to move to on a state failure."),
  initial: text.optional().describe("The nested state to begin in."),
};

const ownKeys = z.strictObject({
  kind: z
    .enum(["routing", "verification", "lookup", "processing", "handoff"])
    .optional()
    .describe("Colours diagrams. In a handoff state the run waits for a person."),
  ...sharedKeys,
  steps: z.array(step).optional().describe("Calls that pawl makes on entry, in order, with no model."),
  input: jsonSchema.optional().describe("A JSON Schema that the variables it names must fit on entry."),
  output: jsonSchema.optional().describe("A JSON Schema. The state offers a tool, submit, that takes it."),
  set: bindings.optional().describe("New values of variables after a valid submission, which is result."),
  max_attempts: count.optional().describe("This many invalid submissions are a state failure. Default: 3."),
  minion: minion.optional().describe("A disposable model works this state, in place of the client."),
  max_visits: count.optional().describe("One entry more than this is a state failure."),
  on_done: text.optional().describe("The state to move to when the nested states or all regions have succeeded."),
  final: z.enum(["success", "failure"]).optional().describe("Ends the run, or the state around this one."),
});

export interface StateDefinition extends z.input<typeof ownKeys> {
  states?: Record<string, StateDefinition>;
  regions?: Record<string, StateDefinition>;
}

/** A state with its ill-shaped parts cut out. */
export type WrittenState = Pruned<StateDefinition>;

export const states: z.ZodType<Record<string, StateDefinition>, Record<string, StateDefinition>> = z.record(
  z.string(),
  z.lazy(() => state),
);

const state = ownKeys.extend({
  states: states.optional().describe("Nested states, of which one is active."),
  regions: states.optional().describe("Nested states that are all active at once."),
});
