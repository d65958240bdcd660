import type { JsonObject } from "../common/json.js";
import type { Logger } from "../redact/index.js";
import type { Runs } from "../runs/index.js";
import type { HookRequest } from "./event.js";
import { HookFolder } from "./folder.js";
import { HookJudge } from "./judge.js";
import { answerHooks } from "./socket.js";

/** A running server's side of its client's hooks. */
export function hostHooks(
  { runs, logger }: { runs: Runs; logger: Logger },
  workflowPath: string,
  options: { ledger: string | undefined; vars: JsonObject | undefined },
) {
  const folder = new HookFolder(workflowPath, options.ledger);
  const judge = new HookJudge(runs, options);
  folder.sweep();
  return {
    chatOf: (named?: string) => folder.chatOf(named),

    /** Answers hooks until the process ends. `onJudged` comes before the hook has its answer. */
    listen(onJudged: () => Promise<void>): void {
      const answer = (request: HookRequest) => judge.judge(request).finally(onJudged);
      const warn = (cause: string) => logger.warn({ cause }, "Hooks can't reach this server, and will be slower");
      process.once("exit", answerHooks(folder.ownSocket, answer, warn));
    },
  };
}
