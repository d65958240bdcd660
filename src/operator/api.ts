import { setMaxListeners } from "node:events";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type ErrorCode, PawlError } from "../common/errors.js";
import { formatMebibytes, LIMITS } from "../common/limits.js";
import { createLogger } from "../redact/index.js";
import type { OperatorOptions } from "./options.js";
import { actingRoutes } from "./routes/acting.js";
import { approverRoutes } from "./routes/approving.js";
import { goalRoutes } from "./routes/goals.js";
import { historyRoutes } from "./routes/history.js";
import { overviewRoutes } from "./routes/overviews.js";
import { readingRoutes } from "./routes/reading.js";
import { upkeepRoutes } from "./routes/upkeep.js";
import { RunRegistry } from "./run-registry.js";
import type { Sender } from "./sender.js";
import type { ErrorBody } from "./types.js";

/** The largest arguments, and room for what surrounds them. */
const MOST_BODY_BYTES = LIMITS.argumentBytes + 1024 * 1024;

const ONLY_APPROVALS = {
  code: "forbidden",
  message: "This needs a token with the role operator.",
  hint: "An approver may only list, approve and deny the approvals that are addressed to them.",
};

const STATUS_OF: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  invalid_input: 400,
  unknown_run: 404,
  unknown_approval: 404,
  unknown_workflow: 404,
  refused: 409,
  workflow_mismatch: 409,
  invalid_workflow: 422,
};

export interface OperatorApi {
  /** Answers a request under `/api/`. The host has checked who sent it, and the ledger records them as `actor`. */
  fetch(request: Request, sender: Sender): Promise<Response>;
  /** Ends the live streams and lets go of the runs. The ledger stays open. */
  close(): Promise<void>;
}

/**
 * All that an operator can see and do.
 *
 * @example
 * const api = createOperatorApi({ ledger });
 * host.all("/api/*", (context) => api.fetch(context.req.raw, localSender("cockpit")));
 */
export function createOperatorApi(options: OperatorOptions): OperatorApi {
  const registry = new RunRegistry(options);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const tooLarge = { code: "too_large", message: `The request exceeds ${formatMebibytes(MOST_BODY_BYTES)}.` };

  const app = new Hono<{ Bindings: Sender }>()
    .use(bodyLimit({ maxSize: MOST_BODY_BYTES, onError: () => failure(413, tooLarge) }))
    .route("/api", approverRoutes(registry))
    // INVARIANT: every route below this line is for operators alone.
    .use(async ({ env }, next) => (env.role === "operator" ? next() : failure(403, ONLY_APPROVALS)))
    .route("/api", readingRoutes(registry, closing.signal))
    .route("/api", historyRoutes(registry, options.hosted))
    .route("/api", overviewRoutes(registry, options.hosted))
    .route("/api", actingRoutes(registry))
    .route("/api", goalRoutes(registry, options.goals))
    .route("/api", upkeepRoutes(registry))
    .notFound(({ req }) => failure(404, { code: "not_found", message: `There is no ${req.method} ${req.path}.` }))
    .onError((error) => {
      if (error instanceof PawlError) return failure(STATUS_OF[error.code] ?? 503, error);
      createLogger(registry.redactor()).error({ err: error }, "An operator's request failed");
      return failure(500, { code: "internal", message: "Pawl failed unexpectedly.", hint: "Its log has the cause." });
    });

  return {
    fetch: async (request, sender) => app.fetch(copyable(request), sender),
    close() {
      closing.abort();
      return registry.close();
    },
  };
}

/**
 * The body limit copies a request that states no length, such as a DELETE. That fails on the stand-in for a Request
 * that Hono's Node server hands out.
 */
function copyable(request: Request): Request {
  const { url, method, headers, body, signal } = request;
  return body ? new Request(url, { method, headers, body, signal, duplex: "half" }) : request;
}

function failure(status: number, { code, message, hint, formHint }: ErrorBody["error"]): Response {
  return Response.json({ error: { code, message, hint, formHint } }, { status });
}
