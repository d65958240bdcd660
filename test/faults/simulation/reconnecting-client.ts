import { someServer, withRun } from "./clients.js";
import { PASSWORD } from "./workflows.js";
import type { World } from "./world.js";

const MOST_CONNECTIONS = 3;
const RECONNECT_MS = 300;

/**
 * A client without a run name. It loses its connection during a payment, gets a new run at any server, and repeats the
 * call. At times another caller makes the very same payment meanwhile, which is a write of its own.
 */
export async function reconnectingClient(world: World) {
  const { random, scheduler, history } = world;
  const tool = world.versions[0].name === "pipeline" ? "pay_for_order" : "pay";
  const call = { tool, arguments: { ref: "ann.1", password: PASSWORD }, patient: true };
  await scheduler.sleep(random.between(0, 1500));

  for (let connection = 1; connection <= MOST_CONNECTIONS; connection++) {
    const since = scheduler.now;
    const hasHeard = await connectAndCall(world, `ann#${connection}`, call);
    if (hasHeard) return;
    await scheduler.sleep(random.pick([RECONNECT_MS, RECONNECT_MS, 3000]));
    if (connection === 1 && random.chance(0.3)) await connectAndCall(world, "bob#1", call);
    // A leaving that a fault kept out of the ledger is known to no other run. The promises page says so.
    if (world.wasHeldUpSince(since) && !isKnownUnheard(history, `ann#${connection}`)) return;
  }
}

/** Resolves, once the client is answered or has left, to whether it was told of success. */
async function connectAndCall(world: World, runName: string, call) {
  const { random } = world;
  const server = someServer(world);
  const outcome = await withRun(server, runName, (host) => {
    world.trace(runName, () => `calls ${call.tool} at ${server.name}`);
    return new Promise((resolve, reject) => {
      const client = {};
      const canceller = new AbortController();
      const leave = () => {
        world.trace(runName, () => "leaves");
        if (random.chance(0.5)) canceller.abort();
        else host.leave(client);
        resolve("unheard");
      };
      const stay = world.strikes("disconnect", runName) ? server.after(random.between(0, 150), leave) : undefined;
      host.call({ ...call, actor: runName }, { client, signal: canceller.signal }).then(({ reply }) => {
        stay?.();
        world.trace(runName, () => `is told ${reply.outcome} ${reply.code ?? ""}`);
        resolve(reply.outcome === "success" ? "heard" : "unheard");
      }, reject);
    });
  });
  return outcome === "heard";
}

function isKnownUnheard(history: World["history"], runName: string) {
  const { run } = history.runNamed(runName) ?? {};
  return run?.uncollected.length > 0 || run?.jobs.some(({ origin, unheard }) => origin === "caller" && unheard);
}
