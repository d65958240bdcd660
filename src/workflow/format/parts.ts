import * as z from "zod";
import type { Json } from "../../common/json.js";
import { DURATION } from "../duration.js";

export const value = z.unknown() as z.ZodType<Json, Json>;
export const bindings = z.record(z.string(), value);
export const jsonSchema = z.record(z.string(), value);
export const text = z.string().min(1);
export const count = z.int().min(1);

export const duration = z.string("must be a duration, such as 30s, 10m, 2h or 7d").regex(DURATION);
export const condition = z.union([z.string(), z.boolean()], "must be a condition, such as vars.count > 0");

export const requirement = z.strictObject({
  that: condition.describe("The condition that must be true."),
  else: text.describe("What is said when it is false."),
});

export const observe = z.boolean().optional().describe("Record what it would have refused, and let the call through.");

export const callRequirement = requirement.extend({ observe });

export const edge = z.strictObject({
  when: condition.optional().describe("The move is made only if this is true."),
  goto: text.describe("The state to move to."),
});

export const each = z.strictObject({
  in: z.union([z.string(), z.array(value)], "must be a list, or a ${{ }} that gives one").describe("The items."),
  concurrency: count.optional().describe("How many items are worked on at once. Default: 4."),
  timeout: duration.optional().describe("How long one item may take. Default: 2m."),
});

export const use = z.strictObject({
  use: text.describe("The tool to call: server.tool or local.NAME."),
  with: bindings.optional().describe("Its arguments."),
});
