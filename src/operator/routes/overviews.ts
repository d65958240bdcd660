import { Hono } from "hono";
import type { OperatorOptions } from "../options.js";
import { Overviews } from "../overview/overviews.js";
import { check, QUERY } from "../requests.js";
import type { RunRegistry } from "../run-registry.js";

const ROWS_LISTED = 20;

export function overviewRoutes(registry: RunRegistry, hosted: OperatorOptions["hosted"]) {
  const overviews = new Overviews(registry, hosted);
  return new Hono()
    .get("/overviews", async () => Response.json(await overviews.list()))
    .get("/overviews/:workflow", async ({ req }) => {
      const { limit = ROWS_LISTED } = check(QUERY.overview, req.query());
      return Response.json(await overviews.describe(req.param("workflow"), limit));
    })
    .get("/overviews/:workflow/refusals", async ({ req }) => {
      const { since } = check(QUERY.refusals, req.query());
      return Response.json(await overviews.refusals(req.param("workflow"), since?.(registry.clock.now())));
    })
    .get("/overviews/:workflow/quotas", async ({ req }) => {
      const { limit = ROWS_LISTED } = check(QUERY.overview, req.query());
      return Response.json(await overviews.quotas(req.param("workflow"), limit));
    });
}
