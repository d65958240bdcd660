import { Cancellation } from "../common/cancellation.js";
import { messageOf } from "../common/errors.js";
import { PausableTimer } from "../common/pausable-timer.js";
import { type Answer, splitUse } from "../workflow/catalog.js";
import { CANCELLED_UNSENT, lost, unsent } from "./answers.js";
import type { Source, Surroundings } from "./source.js";
import type { SendOptions, ToolRequest } from "./toolbox.js";

const CANCELLED_LOST: Answer = {
  kind: "lost",
  code: "cancelled",
  message: "The call was cancelled after it was sent.",
};

/** Makes one call under its timeout and its caller's signal. Whichever ends it, the answer says if it had left. */
export function dispatch(
  source: Source,
  { use, arguments: args, relayed, timeoutMs }: ToolRequest,
  { signal, meta, caller, onProgress, onLateAnswer }: SendOptions,
  { clock, logger, maskText }: Surroundings,
): Promise<Answer> {
  if (signal?.aborted) return Promise.resolve(CANCELLED_UNSENT);

  return new Promise((resolve) => {
    const cancellation = new Cancellation();
    let departed = false;
    let overdue = false;

    const stopWatching = () => {
      timer.stop();
      signal?.removeEventListener("abort", cancel);
    };
    const abandon = (answer: Answer) => {
      stopWatching();
      resolve(answer);
      cancellation.abort();
    };
    const cancel = () => abandon(departed ? CANCELLED_LOST : CANCELLED_UNSENT);
    const expire = () => {
      if (!departed) return abandon(unsent(`${use} was not ready to be called within ${timeoutMs} ms.`));
      const answer: Answer = {
        kind: "lost",
        code: "timeout",
        message: `${use} did not answer within ${timeoutMs} ms.`,
      };
      if (!onLateAnswer) return abandon(answer);
      overdue = true;
      resolve(answer);
    };
    const depart = () => {
      departed = !cancellation.aborted && !overdue;
      return departed;
    };
    const turnBack = () => {
      departed = false;
    };
    const finish = (answer: Answer) => {
      stopWatching();
      if (!overdue) return resolve(answer);
      if (answer.kind === "result" && !cancellation.aborted) return onLateAnswer?.(answer);
    };

    source
      .call({
        tool: splitUse(use).tool,
        arguments: args,
        relayed,
        meta,
        caller,
        onProgress,
        signal: cancellation,
        isWrite: onLateAnswer !== undefined,
        deadline: clock.now() + timeoutMs,
        depart,
        turnBack,
        pauseTimeout: () => timer.pause(),
      })
      .then(finish, (error) => finish((departed ? lost : unsent)(maskText(messageOf(error)))))
      .catch((error) => logger.error({ use, cause: maskText(messageOf(error)) }, "A late answer could not be handled"));
    // After the call, which so leaves sooner. Its answer can't come before this line.
    const timer = new PausableTimer(clock, timeoutMs, expire);
    if (signal?.aborted) cancel();
    else signal?.addEventListener("abort", cancel);
  });
}
