import { render } from "ink";
import { PawlError } from "../common/errors.js";
import { type OperatorClient, OperatorError } from "../operator/client.js";
import { press } from "./keys.js";
import { type Reconnect, Session } from "./session.js";
import { Store } from "./store.js";
import { Terminal } from "./terminal.js";
import { Screen } from "./views/screen.js";

interface TuiOptions {
  readonly client: OperatorClient;
  readonly reconnect: Reconnect;
  readonly signal: AbortSignal;
}

/** Takes over the terminal until the operator quits or `signal` aborts, and leaves it as it was found. */
export async function runTui({ client, reconnect, signal }: TuiOptions): Promise<void> {
  await refuseOlderDaemon(client);
  const quit = new AbortController();
  const ended = AbortSignal.any([signal, quit.signal]);
  let isFrameDue = false;
  // A burst of keys or events costs one frame.
  const changed = () => {
    if (isFrameDue) return;
    isFrameDue = true;
    setImmediate(() => {
      isFrameDue = false;
      if (!ended.aborted) ink.rerender(<Screen session={session} size={terminal.size} />);
    });
  };
  const store = new Store(client, changed);
  const session = new Session({ client, store, reconnect, changed, quit: () => quit.abort() });
  const terminal = new Terminal({ onKey: (key) => press(session, key), onResize: changed, onEnd: session.quit });
  // With `debug`, Ink hands over whole frames. Otherwise it clears a full screen for each, which flickers.
  const ink = render(null, { stdout: terminal.frames, debug: true, patchConsole: false, isScreenReaderEnabled: false });
  changed();
  try {
    await Promise.race([store.watch(ended), ink.waitUntilExit()]);
  } finally {
    quit.abort();
    terminal.restore();
    ink.unmount();
  }
}

/** An older daemon does not name what waits, so that one item could be taken for another. It lacks this route too. */
async function refuseOlderDaemon(client: OperatorClient): Promise<void> {
  const error = await client.workflowNames().catch((cause: unknown) => cause);
  if (!(error instanceof OperatorError && error.status === 404)) return;
  throw new PawlError("refused", "This ledger's daemon is of an older version of Pawl.", {
    hint: "Stop it with `pawl daemon stop`, and start it again.",
  });
}
