import * as z from "zod";
import { callRequirement, duration, observe, text } from "./parts.js";
import { approval } from "./tool.js";

export const tools = z.union([text, z.array(text).min(1)], "must be a tool, or a list of tools");

export const selectorKeys = {
  calls: tools.optional().describe("The tools that it is about, as server.tool with globs. Default: all."),
  except: tools.optional().describe("Tools to leave out."),
  effect: z.enum(["read", "write"]).optional().describe("Only the tools that have this effect."),
};

export const quota = z.strictObject({
  per: text.optional().describe("What it is kept apart by, such as ${{ args.customer }}. Default: one shared key."),
  amount: z
    .union([z.number().min(0), text], "must be a number that is not negative, or a ${{ }} that gives one")
    .optional()
    .describe("What one call spends. Default: 1."),
  max: z.number().min(0).describe("The most that all runs together may spend under one key."),
  within: duration.optional().describe("How long a spend counts. Default: for ever."),
  else: text.optional().describe("What is said when a call would pass it."),
});

export const rule = z.strictObject({
  name: text.describe("The name under which its refusals are recorded."),
  ...selectorKeys,
  require: z.array(callRequirement).optional().describe("Conditions, in order. The first false one refuses the call."),
  quota: quota.optional().describe("A limit on these calls across all runs of the workflow."),
  approval: approval.optional().describe("A person must agree to the call."),
  mark: z
    .union([text, z.array(text).min(1)], "must be a name, or a list of names")
    .optional()
    .describe("Flags that are set as the call is sent. Expressions read them as marks.NAME."),
  observe,
});
