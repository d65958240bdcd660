import { systemClock } from "../common/clock.js";
import { exitOn, onStopSignal } from "../common/stop-signal.js";
import { createLogger, type ExtensibleRedactor, type Redactor } from "../redact/index.js";
import { createToolbox, ELICITATION_MODES, type Toolbox, type ToolboxOptions } from "../tools/index.js";
import type { Catalog, Workflow } from "../workflow/index.js";

/** Longer than for a client, which can take the tools later. `npx` may have to download the server first. */
const LISTING_PATIENCE_MS = 30_000;

/** A signal ends the process, and so must first end all servers that are being listed. */
const underWay = new Set<Toolbox>();

/** What a workflow's servers offer now, by default to a client that can answer every kind of question. */
export type ListServers = (
  workflow: Workflow,
  redactor: ExtensibleRedactor,
  client?: Pick<ToolboxOptions, "elicitationModes">,
) => Promise<Catalog>;

/** Starts servers, lists their tools and ends them again. It calls no tool. */
export async function fetchCatalog(
  sources: Pick<ToolboxOptions, "servers" | "localTools" | "accounts" | "elicitationModes">,
  redactor: Redactor,
): Promise<Catalog> {
  // A server's fault is in the catalog, so it is logged only on request.
  const logger = createLogger(redactor, { level: process.env.PAWL_LOG || "silent" });
  const toolbox = createToolbox({
    ...sources,
    logger,
    clock: systemClock,
    maskText: redactor.maskText,
    // Some servers list a tool only to a client that can answer its questions, and a workflow may use that tool.
    elicitationModes: sources.elicitationModes ?? ELICITATION_MODES,
    listingPatienceMs: LISTING_PATIENCE_MS,
  });
  underWay.add(toolbox);
  // Each server has a process group of its own, which a signal to ours does not reach.
  let exit: Promise<never> | undefined;
  const stopListening = onStopSignal((name) => {
    exit ??= Promise.all([...underWay].map((each) => each.close())).then(() => exitOn(name));
  });
  try {
    return await toolbox.catalog();
  } finally {
    await toolbox.close();
    await exit;
    underWay.delete(toolbox);
    stopListening();
  }
}
