import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type ErrorHandler, Hono } from "hono";
import { PawlError } from "../common/errors.js";
import { localSender } from "../operator/index.js";
import type { Logger } from "../redact/index.js";
import { suggest } from "../workflow/index.js";
import { type ApiOptions, createApiRoutes } from "./api-routes.js";
import type { DaemonStatus } from "./control.js";
import { createOriginCheck } from "./origins.js";
import { BROWSER_HEADERS, createPages } from "./pages.js";
import { createMetadataRoutes } from "./protected-resource.js";
import { type Env, Refusal } from "./refusal.js";
import type { Services } from "./services.js";

export interface Parts extends Services, ApiOptions {
  readonly allowedHosts: readonly string[];
  readonly stopping: AbortSignal;
  status(): DaemonStatus;
  stop(): Promise<void>;
}

/** What the daemon serves on its port. */
export function createPublicRoutes(parts: Parts): Hono<Env> {
  const { access, ledger, metrics, workflows, stopping } = parts;
  const checkOrigin = createOriginCheck(parts.allowedHosts);
  const notFound = () => {
    throw new Refusal("not_found", "There is nothing at this path.", "MCP is at /mcp/NAME, and the API at /api/.");
  };

  return new Hono<Env>()
    .use(({ env: { incoming, outgoing }, req }, next) => {
      if (!req.path.startsWith("/mcp/")) outgoing.setHeaders(BROWSER_HEADERS);
      checkOrigin(incoming.headers, incoming.socket.localAddress);
      if (stopping.aborted)
        throw new Refusal("unavailable", "The daemon is stopping.", undefined, { connection: "close" });
      return next();
    })
    .all("/mcp/:name", async (c) => {
      const { grant, fault } = await access.admit(c, "agent");
      const { workflow, run } = grant.token ?? {};
      const name = c.req.param("name");
      if (workflow !== undefined && workflow !== name) {
        throw new Refusal("forbidden", `This token is for the workflow ${workflow} alone.`);
      }
      const hosted = workflows.get(name);
      if (!hosted) {
        const hint = suggest(name.slice(0, 100), [...workflows.keys()], "workflows");
        throw new Refusal("not_found", `This daemon serves no workflow named ${name.slice(0, 100)}.`, hint);
      }
      const agent = { owner: grant.owner, identity: grant.identity, runName: run, fault };
      return (await hosted.endpoint.handle({ web: c.req.raw, ...c.env }, agent)) ?? RESPONSE_ALREADY_SENT;
    })
    .all("/mcp/*", (c) => access.admit(c, "agent").then(notFound))
    .get("/healthz", (c) =>
      ledger.ping().then(
        () => c.json({ status: "ok" }),
        () => c.json({ status: "ledger_unavailable" }, 503),
      ),
    )
    .get("/metrics", (c) => access.require(c, "operator").then(() => metrics.report(workflows.values())))
    .route("/", createMetadataRoutes(access.issuer))
    .route("/", createApiRoutes(parts))
    .route("/", createPages())
    .notFound(notFound)
    .onError(answerFailure(parts.logger));
}

/** What the daemon serves on its socket, where the file's mode is the only check. */
export function createLocalRoutes({ status, stop, signIns, operator, localActor, logger }: Parts): Hono<Env> {
  return new Hono<Env>()
    .get("/daemon", (c) => c.json(status()))
    .post("/daemon/stop", (c) => stop().then(() => c.json({})))
    .post("/daemon/sign-in", (c) => c.json({ url: `${status().url}/sign-in?code=${signIns.mintCode()}` }))
    .all("/api/*", (c) => operator.fetch(c.req.raw, localSender(localActor)))
    .onError(answerFailure(logger));
}

function answerFailure(logger: Logger): ErrorHandler<Env> {
  return (error, c) => {
    if (error instanceof Refusal) return error.toResponse(c);
    if (error instanceof PawlError) return new Refusal("ledger_unavailable", error.message, error.hint).toResponse(c);
    logger.error({ path: c.req.path, cause: error.stack }, "A request failed");
    return new Refusal("internal", "The request failed. The daemon's log has the cause.").toResponse(c);
  };
}
