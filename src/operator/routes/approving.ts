import { Hono } from "hono";
import { decide } from "../actions/approvals.js";
import { readClosure, readInbox } from "../inbox/read.js";
import { BODY, check, QUERY, readBody } from "../requests.js";
import type { RunRegistry } from "../run-registry.js";
import type { Sender } from "../sender.js";

/** The routes that an approver may use too. Each keeps them to the approvals that are addressed to them. */
export function approverRoutes(registry: RunRegistry) {
  const routes = new Hono<{ Bindings: Sender }>();
  for (const decision of ["approve", "deny"]) {
    routes.post(`/approvals/:id/${decision}`, async (context) => {
      const { role, ...sender } = context.env;
      const request = { ...(await readBody(context, BODY.reason)), ...sender, asApprover: role === "approver" };
      const approval = context.req.param("id");
      return Response.json(
        await decide(registry, { ...request, type: "decide", approval, approve: decision === "approve" }),
      );
    });
  }
  return routes
    .get("/inbox", async ({ env }) => Response.json(await readInbox(registry, env)))
    .get("/closure", async ({ req, env }) =>
      Response.json(await readClosure(registry, check(QUERY.closure, req.query()).item, env)),
    )
    .get("/approvals", async ({ env }) => Response.json((await readInbox(registry, env)).approvals));
}
