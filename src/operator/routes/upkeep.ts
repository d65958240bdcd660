import { Hono } from "hono";
import { PawlError } from "../../common/errors.js";
import type { TokenGrant } from "../../ledger/index.js";
import { exportLines, isoTime } from "../events.js";
import { findRun } from "../find-run.js";
import { BODY, check, QUERY, readBody } from "../requests.js";
import { orUndefined, type RunRegistry } from "../run-registry.js";
import { textStream } from "../text-stream.js";
import type { TokenSummary } from "../types.js";

export function upkeepRoutes({ ledger, clock }: RunRegistry) {
  return new Hono()
    .get("/verify", async ({ req }) => {
      const { run } = check(QUERY.verify, req.query());
      // A run whose own record is damaged or gone can't be found, but its chain can still be checked by its whole id.
      const id = run && ((await orUndefined(findRun(ledger, run)))?.id ?? run);
      return Response.json(await ledger.verify(id));
    })
    .get("/runs/:run/export", async ({ req }) => {
      const { id } = await findRun(ledger, req.param("run"));
      return new Response(textStream(exportLines(ledger, id)), { headers: { "content-type": "application/jsonl" } });
    })
    .post("/prune", async (context) => {
      const { olderThan } = await readBody(context, BODY.prune);
      return Response.json({ pruned: await ledger.prune({ finishedBefore: clock.now() - olderThan }) });
    })
    .get("/tokens", async () => Response.json((await ledger.listTokens()).map(summaryOf)))
    .post("/tokens", async (context) => {
      const { expires, ...request } = await readBody(context, BODY.token);
      const createdAt = clock.now();
      const grant = { ...request, createdAt, expiresAt: expires && createdAt + expires };
      return Response.json(await ledger.createToken(grant), { status: 201 });
    })
    .delete("/tokens/:id", async ({ req }) => {
      const id = req.param("id");
      if (await ledger.revokeToken(id)) return Response.json({ id });
      // What was given may be the token itself, so it is not repeated.
      throw new PawlError("refused", "There is no token with that id.", { hint: "`pawl token list` has the ids." });
    });
}

function summaryOf(grant: TokenGrant): TokenSummary {
  const { id, role, workflow = null, run = null, name, groups, claims } = grant;
  const expiresAt = grant.expiresAt === undefined ? undefined : isoTime(grant.expiresAt);
  return { id, role, workflow, run, createdAt: isoTime(grant.createdAt), name, groups, claims, expiresAt };
}
