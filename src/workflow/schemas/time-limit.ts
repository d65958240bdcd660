import { type Context, createContext, Script } from "node:vm";

const MOST_TRIES = 4;

let sandbox: { context: Context; script: Script } | undefined;

/** The result of `task`, or undefined if it ran out of time. */
export function withinTime<Result>(limitMs: number, task: () => Result): Result | undefined {
  for (let tries = 1; ; tries++) {
    const before = process.cpuUsage();
    const result = interrupting(limitMs, task);
    if (result !== undefined || tries === MOST_TRIES) return result;
    // On a busy machine the time can pass while the task hardly runs, which is no fault of the task.
    if (process.cpuUsage(before).user / 1000 > limitMs / MOST_TRIES) return undefined;
  }
}

/** Only `vm` can interrupt a regular expression. */
function interrupting<Result>(limitMs: number, task: () => Result): Result | undefined {
  sandbox ??= { context: createContext(), script: new Script("task()") };
  const { context, script } = sandbox;
  context.task = task;
  try {
    return script.runInContext(context, { timeout: Math.ceil(limitMs) });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    context.task = undefined;
  }
}
