import { Hono } from "hono";
import { PawlError } from "../../common/errors.js";
import type { Goals } from "../options.js";
import { BODY, readBody } from "../requests.js";
import type { RunRegistry } from "../run-registry.js";
import { detailOf } from "../run-views.js";
import type { Sender } from "../sender.js";

export function goalRoutes(registry: RunRegistry, goals: Goals | undefined) {
  return new Hono<{ Bindings: Sender }>()
    .get("/workflows", () => Response.json(goals?.workflows() ?? []))
    .get("/workflow-names", async () => {
      const hosted = goals?.workflows().map(({ name }) => name) ?? [];
      return Response.json([...new Set([...hosted, ...(await registry.ledger.workflowsWithRuns())])].sort());
    })
    .post("/goals", async (context) => {
      const request = await readBody(context, BODY.goal);
      if (!goals?.workflows().some(({ name }) => name === request.workflow)) {
        const start = goals ? "Stop this one, and start it again with" : "Start one with";
        throw new PawlError("refused", `Starting a goal needs a daemon that hosts the workflow ${request.workflow}.`, {
          hint: `${start} \`pawl daemon start WORKFLOW\`, or work the goal here with \`pawl run\`.`,
        });
      }
      const { id, started } = await goals.start({ ...request, ...context.env });
      const run = await detailOf(registry, await registry.current(id));
      return Response.json({ ...run, started }, { status: request.onlyNew && !started ? 200 : 201 });
    });
}
