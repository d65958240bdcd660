import { userInfo } from "node:os";
import { OnDemandRuns } from "../../app/on-demand-runs.js";
import { fetchOver, findDaemons } from "../../daemon/control.js";
import { type Ledger, openLedger } from "../../ledger/index.js";
import { createOperatorClient, type OperatorClient } from "../../operator/client.js";
import { createOperatorApi, localSender } from "../../operator/index.js";
import { reserveStdout } from "../output.js";

interface OperatorConnection {
  readonly client: OperatorClient;
  /** An undo that was sent is finished and recorded first. */
  close(): Promise<void>;
}

interface Route {
  fetch(request: Request): Promise<Response>;
  close(): Promise<void>;
}

/**
 * The operator API of a ledger: its daemon's while there is one, and else in this process. A ledger that does not
 * exist is an error, unless `create` is set.
 */
export async function connectOperator(options: { ledger?: string; create?: boolean }): Promise<OperatorConnection> {
  const open = async () => connectInProcess(await openLedger(options.ledger, { create: options.create ?? false }));
  // A daemon that is stuck must not keep a person from freezing a run.
  const [daemon] = await findDaemons(options.ledger).catch(() => []);
  let own = daemon ? undefined : open();
  await own;
  const fetch = async (url: string, init: RequestInit) => {
    const answer = daemon && (await askDaemon(daemon.socket, new Request(url, init)));
    if (answer) return answer;
    own ??= open();
    return (await own).fetch(new Request(url, init));
  };
  return {
    client: createOperatorClient({ fetch, baseUrl: "http://localhost" }),
    close: async () => (await own)?.close(),
  };
}

/**
 * Undefined when this process is to answer instead, so that a command that waits or follows outlasts the daemon. A
 * change may have been made before the daemon failed, and so only a read is asked twice.
 */
async function askDaemon(socket: string, request: Request): Promise<Response | undefined> {
  if (request.method !== "GET") return fetchOver(socket, request);
  const answer = await fetchOver(socket, request).catch(() => request.signal.throwIfAborted());
  if (!answer) return undefined;
  if (answer.status < 500) return answer;
  await answer.body?.cancel();
  return undefined;
}

function connectInProcess(ledger: Ledger): Route {
  const onDemand = new OnDemandRuns(ledger);
  const api = createOperatorApi({
    ledger,
    withTools(path) {
      reserveStdout();
      return onDemand.open(path);
    },
  });
  const sender = localSender(localOperator());
  return {
    fetch: (request) => api.fetch(request, sender),
    async close() {
      await Promise.all([api.close(), onDemand.close()]);
      await ledger.close();
    },
  };
}

/** How the ledger names the person at this terminal. */
export function localOperator(): string {
  try {
    return `operator:${userInfo().username}`;
  } catch {
    // A container may run under a user id that has no name.
    return `operator:${process.getuid?.()}`;
  }
}
