import { Hono } from "hono";
import { act } from "../actions/act.js";
import { reveal } from "../actions/approvals.js";
import { control, resume } from "../actions/control.js";
import { resolve } from "../actions/resolve.js";
import { rollBack } from "../actions/rollback.js";
import { BODY, readBody } from "../requests.js";
import type { RunRegistry } from "../run-registry.js";
import type { Sender } from "../sender.js";

export function actingRoutes(registry: RunRegistry) {
  const routes = new Hono<{ Bindings: Sender }>();
  for (const type of ["freeze", "cancel", "unmark"] as const) {
    routes.post(`/runs/:run/${type}`, async (context) => {
      const request = await readBody(context, BODY.reason);
      return Response.json(await control(registry, context.req.param("run"), { ...request, type, ...context.env }));
    });
  }
  return routes
    .post("/approvals/:id/reveal", async (context) => {
      const revealed = await reveal(registry, {
        type: "reveal",
        approval: context.req.param("id"),
        ...context.env,
      });
      return Response.json(revealed, { headers: { "cache-control": "no-store" } });
    })
    .post("/runs/:run/resume", async (context) => {
      const request = { ...(await readBody(context, BODY.resume)), ...context.env };
      return Response.json(await resume(registry, context.req.param("run"), { ...request, type: "resume" }));
    })
    .post("/runs/:run/act", async (context) => {
      const call = { ...(await readBody(context, BODY.act)), ...context.env };
      return Response.json(await act(registry, context.req.param("run"), call, context.req.raw.signal));
    })
    .post("/runs/:run/rollback", async (context) => {
      const request = { ...(await readBody(context, BODY.rollback)), ...context.env };
      return Response.json(await rollBack(registry, context.req.param("run"), request, context.req.raw.signal));
    })
    .post("/runs/:run/resolve", async (context) => {
      const request = { ...(await readBody(context, BODY.resolve)), ...context.env };
      return Response.json(await resolve(registry, context.req.param("run"), { ...request, type: "resolve" }));
    });
}
