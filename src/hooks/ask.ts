import type { HookAnswer, HookRequest } from "./event.js";
import { HookFolder } from "./folder.js";
import { askServers, type Outcome } from "./socket.js";

/** A client lets a call through when its hook hangs, so the hook gives up well before the client would. */
const DEADLINE_MS = 15_000;

export interface Judges {
  readonly workflowPath: string;
  readonly ledger: string | undefined;
  /** The script and arguments of a process that judges the one request that it is sent. */
  readonly worker: readonly [script: string, ...args: string[]];
}

/**
 * Has a request judged by the client's running server, or else by a worker. Nothing that could hang, such as the
 * workflow's module or a locked ledger, runs in this process, so the deadline always holds.
 */
export async function ask(request: HookRequest, { workflowPath, ledger, worker }: Judges): Promise<HookAnswer> {
  const folder = new HookFolder(workflowPath, ledger);
  folder.noteChat(request.chat);
  const deadline = new AbortController();
  const late = new Promise<Outcome>((resolve) => {
    const giveUp = () => {
      resolve({ fault: `No answer came within ${DEADLINE_MS / 1000} s.` });
      deadline.abort();
    };
    setTimeout(giveUp, DEADLINE_MS).unref();
  });
  const judged = async () =>
    (await askServers(folder.sockets(), request)) ?? askWorker(worker, request, deadline.signal);
  const outcome = await Promise.race([judged(), late]);
  if ("fault" in outcome) throw new Error(outcome.fault);
  return outcome.answer;
}

/** The worker has none of the hook's streams, so it can print nothing to the client, and may finish its writes later. */
async function askWorker(
  [script, ...args]: Judges["worker"],
  request: HookRequest,
  signal: AbortSignal,
): Promise<Outcome> {
  const { fork } = await import("node:child_process");
  return new Promise((resolve, reject) => {
    fork(script, args, { stdio: ["ignore", "ignore", "ignore", "ipc"], detached: true, signal, killSignal: "SIGKILL" })
      .on("message", (outcome) => resolve(outcome as Outcome))
      .on("error", reject)
      .on("close", (code, killedBy) => resolve({ fault: `The process that judges it ended (${killedBy ?? code}).` }))
      .send(request);
  });
}
