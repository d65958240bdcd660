import { Hono } from "hono";
import { PawlError } from "../../common/errors.js";
import type { Desk } from "../desk.js";
import type { Goals } from "../options.js";
import { BODY, readBody } from "../requests.js";
import { detailOf } from "../run-views.js";
import type { Sender } from "../sender.js";

export function goalRoutes(desk: Desk, goals: Goals | undefined) {
  return new Hono<{ Bindings: Sender }>()
    .get("/workflows", () =>
      Response.json(goals?.workflows().map(({ name, description }) => ({ name, description })) ?? []),
    )
    .post("/goals", async (context) => {
      const request = await readBody(context, BODY.goal);
      if (!goals?.workflows().some(({ name }) => name === request.workflow)) {
        const start = goals ? "Stop this one, and start it again with" : "Start one with";
        throw new PawlError("refused", `Starting a goal needs a daemon that hosts the workflow ${request.workflow}.`, {
          hint: `${start} \`pawl daemon start WORKFLOW\`, or work the goal here with \`pawl run\`.`,
        });
      }
      const { id } = await goals.start({ ...request, ...context.env });
      return Response.json(await detailOf(desk, await desk.current(id)), { status: 201 });
    });
}
