import { Hono } from "hono";
import { resumeTargets } from "../edited-file.js";
import { EVENTS_PER_PAGE, readPage, toLogEvent } from "../events.js";
import { feed } from "../feed.js";
import { findRun } from "../find-run.js";
import { listQuotas } from "../quotas.js";
import { check, QUERY } from "../requests.js";
import type { RunRegistry } from "../run-registry.js";
import { detailOf, listRuns } from "../run-views.js";
import { findRefusal, searchCalls } from "../search.js";
import { textStream } from "../text-stream.js";

export function readingRoutes(registry: RunRegistry, closing: AbortSignal) {
  const { ledger } = registry;
  return new Hono()
    .get("/runs", async ({ req }) => Response.json(await listRuns(registry, check(QUERY.runs, req.query()))))
    .get("/runs/:run", async ({ req }) =>
      Response.json(await detailOf(registry, await registry.current(req.param("run")))),
    )
    .get("/runs/:run/events", async ({ req }) => {
      const query = check(QUERY.events, req.query());
      return Response.json(await readPage(ledger, await registry.current(req.param("run")), query));
    })
    .get("/runs/:run/states", async ({ req }) =>
      Response.json(await resumeTargets(registry, await findRun(ledger, req.param("run")))),
    )
    .get("/runs/:run/refusal", async ({ req }) =>
      Response.json(await findRefusal(registry, req.param("run"), check(QUERY.refusal, req.query()))),
    )
    .get("/quotas", async ({ req }) => Response.json(await listQuotas(registry, check(QUERY.quotas, req.query()))))
    .get("/search", async ({ req }) => Response.json(await searchCalls(registry, check(QUERY.search, req.query()))))
    .get("/events", async ({ req }) => {
      const { after = 0, limit = EVENTS_PER_PAGE } = check(QUERY.eventsWithoutRun, req.query());
      return Response.json((await ledger.eventsAfter(null, after, { limit })).map(toLogEvent));
    })
    .get("/stream", async ({ req }) => {
      const query = check(QUERY.stream, { ...req.query(), after: req.header("last-event-id") ?? req.query("after") });
      const runId = query.run && (await findRun(ledger, query.run)).id;
      // A cursor from another ledger may lie ahead of this one, and would hide all that happens until it is reached.
      const after = Math.min(query.after ?? Infinity, await ledger.lastPosition());
      const ending = new AbortController();
      const end = () => ending.abort();
      for (const cause of [closing, req.raw.signal]) {
        if (cause.aborted) end();
        cause.addEventListener("abort", end, { signal: ending.signal });
      }
      return new Response(textStream(feed(registry, { after, runId, signal: ending.signal }), end), {
        headers: { "content-type": "text/event-stream", "cache-control": "no-store" },
      });
    });
}
