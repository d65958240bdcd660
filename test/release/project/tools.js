import { defineTool } from "pawl-mcp";
import * as z from "zod";

export const double = defineTool({
  description: "Doubles a number.",
  input: z.object({ n: z.number() }),
  output: z.object({ doubled: z.number() }),
  effect: "read",
  idempotent: true,
  run: ({ n }) => ({ doubled: n * 2 }),
});
