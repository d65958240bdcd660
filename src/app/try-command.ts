import { systemClock } from "../common/clock.js";
import { objectOf } from "../common/json.js";
import { createLogger, type Redactor } from "../redact/index.js";
import { createToolbox } from "../tools/index.js";
import type { Workflow } from "../workflow/index.js";
import { protectionFor } from "./open-app.js";

const TIMEOUT_MS = 5 * 60_000;

/**
 * Runs a person's command in the workflow's first shell, confined as it would be for an agent. It opens no ledger.
 * `exitCode` is null, and `output` says why, if the command did not run to its end.
 */
export async function tryCommand(workflow: Workflow, command: string, redactor: Redactor, ledger?: string) {
  const { maskText } = redactor;
  const toolbox = createToolbox({
    servers: {},
    localTools: {},
    shells: workflow.shells,
    protection: await protectionFor(workflow, ledger),
    logger: createLogger(redactor),
    clock: systemClock,
    maskText,
  });
  const use = `${Object.keys(workflow.shells)[0]}.run`;
  const answer = await toolbox.send({ use, arguments: { command }, timeoutMs: TIMEOUT_MS }).finally(toolbox.close);
  if (answer.kind !== "result") return { command, exitCode: null, output: answer.message };
  const { exit_code, stdout, stderr } = objectOf(answer.result.structuredContent);
  return { command, exitCode: Number(exit_code), output: maskText(`${stdout}${stderr}`) };
}
