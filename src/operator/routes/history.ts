import { Hono } from "hono";
import { findRun } from "../find-run.js";
import { maskedDiagram } from "../masked-diagram.js";
import type { OperatorOptions } from "../options.js";
import { check, QUERY } from "../requests.js";
import { planRollback, writeFates } from "../rollbacks.js";
import { requireStep, runAtCheckpoint, runAtStep } from "../run-at-step.js";
import { presentOf, runNow } from "../run-now.js";
import type { RunRegistry } from "../run-registry.js";

/** A run as it was at a step, as it is now, and as a rollback would leave it. */
export function historyRoutes(registry: RunRegistry, hosted: OperatorOptions["hosted"] = () => []) {
  const { ledger } = registry;

  async function workflowAt(reference: string, step: number | "now" | undefined) {
    if (step === "now") return (await presentOf(registry, hosted(), reference)).workflow;
    const stored = await findRun(ledger, reference);
    if (step === undefined) return registry.workflow(stored.workflowDigest);
    await requireStep(ledger, stored, step);
    return registry.workflow((await registry.milestones.at(stored.id, step)).tally.digest);
  }

  const routes = new Hono();
  const views = { steps: runAtStep, checkpoints: runAtCheckpoint, rollbacks: planRollback };
  for (const [path, view] of Object.entries(views)) {
    routes.get(`/runs/:run/${path}/:step`, async ({ req }) => {
      const { step } = check(QUERY.step, req.param());
      const stored = await findRun(ledger, req.param("run"));
      return Response.json(await view(registry, stored, step === "last" ? stored.step : step));
    });
  }
  return routes
    .get("/runs/:run/now", async ({ req }) => Response.json(await runNow(registry, hosted(), req.param("run"))))
    .get("/runs/:run/fates", async ({ req }) =>
      Response.json(await writeFates(registry, await findRun(ledger, req.param("run")))),
    )
    .get("/runs/:run/diagram", async ({ req }) => {
      const workflow = await workflowAt(req.param("run"), check(QUERY.diagram, req.query()).step);
      return Response.json(maskedDiagram(workflow, registry.redactor(workflow)));
    });
}
