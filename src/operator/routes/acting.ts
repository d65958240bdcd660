import { Hono } from "hono";
import { act, control, decide, resolve, reveal, rollBack } from "../actions.js";
import type { Desk } from "../desk.js";
import type { Caller } from "../options.js";
import { BODY, readBody } from "../requests.js";

export function actingRoutes(desk: Desk) {
  const routes = new Hono<{ Bindings: Caller }>();
  for (const decision of ["approve", "deny"]) {
    routes.post(`/approvals/:id/${decision}`, async (context) => {
      const request = { ...(await readBody(context, BODY.reason)), actor: context.env.actor };
      const approval = context.req.param("id");
      return Response.json(
        await decide(desk, { ...request, type: "decide", approval, approve: decision === "approve" }),
      );
    });
  }
  for (const type of ["freeze", "resume", "cancel"] as const) {
    routes.post(`/runs/:run/${type}`, async (context) => {
      const request = await readBody(context, type === "resume" ? BODY.resume : BODY.reason);
      return Response.json(
        await control(desk, context.req.param("run"), { ...request, type, actor: context.env.actor }),
      );
    });
  }
  return routes
    .post("/approvals/:id/reveal", async (context) => {
      const revealed = await reveal(desk, {
        type: "reveal",
        approval: context.req.param("id"),
        actor: context.env.actor,
      });
      return Response.json(revealed, { headers: { "cache-control": "no-store" } });
    })
    .post("/runs/:run/act", async (context) => {
      const call = { ...(await readBody(context, BODY.act)), actor: context.env.actor };
      return Response.json(await act(desk, context.req.param("run"), call, context.req.raw.signal));
    })
    .post("/runs/:run/rollback", async (context) => {
      const request = { ...(await readBody(context, BODY.rollback)), actor: context.env.actor };
      return Response.json(await rollBack(desk, context.req.param("run"), request, context.req.raw.signal));
    })
    .post("/runs/:run/resolve", async (context) => {
      const request = { ...(await readBody(context, BODY.resolve)), actor: context.env.actor };
      return Response.json(await resolve(desk, context.req.param("run"), { ...request, type: "resolve" }));
    });
}
