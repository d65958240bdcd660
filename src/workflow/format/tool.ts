import * as z from "zod";
import {
  bindings,
  callRequirement,
  condition,
  count,
  duration,
  each,
  edge,
  jsonSchema,
  text,
  use,
  value,
} from "./parts.js";

const MOST_APPROVERS = 20;

const change = {
  set: bindings.optional().describe("New values of variables. All are computed from the old ones, then applied."),
  goto: z
    .union([text, z.array(edge)], "must be a state's name, or a list of {when, goto}")
    .optional()
    .describe("Where to move after set: a state, or the first of a list whose condition is true."),
};

export const approval = z.strictObject({
  by: z
    .enum(["operator", "user"])
    .optional()
    .describe("Who decides. Default: operator. The user is asked through the client, where it can ask."),
  from: z.array(text).min(1).optional().describe("Only people of these groups count, and never the caller."),
  count: count
    .max(MOST_APPROVERS)
    .optional()
    .describe("How many different people must agree, none of them the caller."),
  when: condition.optional().describe("An approval is needed only if this is true."),
  message: text.optional().describe("What the person is asked."),
  wait: duration.optional().describe("How long the call waits before it answers that it is pending. Default: 45s."),
  expires: duration.optional().describe("How long the request stays valid. Default: 1h."),
});

const lookUp = use.extend({ each: each.optional().describe("Makes the look-up once for each item of a list.") });

const call = {
  use: use.shape.use.optional().describe("The tool to call: server.tool or local.NAME. Without it nothing is called."),
  when: condition.optional().describe("While this is false, a tool is absent and a step is skipped."),
  with: bindings.optional().describe("Bound arguments, which the caller neither sees nor may send."),
  look_up: z.record(z.string(), lookUp).optional().describe("Read-only calls, in order, that fetch facts for rules."),
  let: bindings.optional().describe("Named values for this tool's expressions, each computed when first used."),
  require: z.array(callRequirement).optional().describe("Rules, in order. The first false one refuses the call."),
  approval: approval.optional().describe("A person must agree to the call."),
  max_calls: count.optional().describe("How many calls a run may send."),
  failed_when: condition.optional().describe("A result that meets this counts as a failure."),
  output: jsonSchema.optional().describe("A JSON Schema that the result must fit."),
  ...change,
  on_failure: z.strictObject(change).optional().describe("What changes when the call fails."),
  effect: z.enum(["read", "write"]).optional().describe("Default: read if the upstream says so, else write."),
  timeout: duration.optional().describe("How long the call may take. Default: 10m."),
  retry: z.int().min(0).max(10).optional().describe("How often a lost read, or idempotent call, is sent again."),
  idempotent: z.boolean().optional().describe("Sending the call twice does no harm."),
  undo: use.optional().describe("The call that makes up for this one in pawl rollback --undo."),
};

/** The keys that only make sense where someone chooses to call. */
export const callerKeys = {
  description: text.optional().describe("What the model is told of the tool. Default: the upstream's description."),
  by: z.literal("operator").optional().describe("The tool is never offered to a model; pawl act calls it."),
  input: jsonSchema.optional().describe("A JSON Schema of all that the caller may give. Default: the upstream's."),
  show: value.optional().describe("What the model gets in place of the result."),
};

export const tool = z.strictObject({ ...call, ...callerKeys });
export const step = z.strictObject({
  ...call,
  each: each.optional().describe("Makes the call once for each item of a list."),
});
