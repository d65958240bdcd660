import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { PawlError } from "../../common/errors.js";
import { resolveLocation } from "../../ledger/index.js";
import type { OperatorClient } from "../../operator/client.js";
import { stdout } from "../../terminal/style.js";
import type { CommonOptions } from "../command.js";
import { EXIT } from "../exit.js";
import { warn } from "../output.js";
import { connectOperator } from "./connection.js";
import type { Remote } from "./remote.js";

type Work = (client: OperatorClient, signal: AbortSignal) => Promise<void>;

interface Options extends CommonOptions {
  /** In place of the ledger. */
  readonly remote?: Remote;
  readonly create?: boolean;
  /** Runs in place of the work when the ledger's file does not exist. */
  readonly ifMissing?: (path: string) => void;
}

/** Runs a command's work. A signal ends the wait for it, and an undo that was sent is recorded all the same. */
export async function withOperator(options: Options, work: Work): Promise<void> {
  if (options.remote) return work(options.remote.client, new AbortController().signal);
  const location = resolveLocation(options.ledger);
  if (options.ifMissing && isAbsolute(location) && !existsSync(location)) {
    options.ifMissing(location);
    // Otherwise a misspelt path would pass for a ledger in which nothing waits.
    if (options.ledger) warn(`There is no ledger at ${location}.`);
    return;
  }

  const { client, close } = await connectOperator(options);
  const stop = new AbortController();
  const stopped = new Promise<void>((resolve) => {
    const interrupt = () => {
      process.exitCode = EXIT.failed;
      resolve();
    };
    // Once only, so that a second Ctrl-C ends the process at once.
    process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  });
  // The reader has gone, as `head` does.
  stdout.once("error", () => stop.abort());
  try {
    await Promise.race([work(client, stop.signal), stopped]);
  } finally {
    stop.abort();
    await close();
  }
}

/** For a command about one run or approval, which a ledger that does not exist can't have. */
export function withSubject(subject: string, options: Options, work: Work): Promise<void> {
  const ifMissing = (path: string) => {
    throw new PawlError("unknown_run", `${subject} is unknown: there is no ledger at ${path}.`, {
      hint: "Check --ledger and PAWL_LEDGER.",
    });
  };
  return withOperator({ ...options, ifMissing }, work);
}
