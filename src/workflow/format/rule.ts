import * as z from "zod";
import { requirement, text } from "./parts.js";

export const tools = z.union([text, z.array(text).min(1)], "must be a tool, or a list of tools");

export const selectorKeys = {
  calls: tools.optional().describe("The tools that it is about, as server.tool with globs. Default: all."),
  except: tools.optional().describe("Tools to leave out."),
  effect: z.enum(["read", "write"]).optional().describe("Only the tools that have this effect."),
};

export const rule = z.strictObject({
  name: text.describe("The name under which its refusals are recorded."),
  ...selectorKeys,
  require: z.array(requirement).optional().describe("Conditions, in order. The first false one refuses the call."),
});
