import { PawlError } from "../../../src/common/errors.js";
import type { RunHandle } from "../../../src/runs/index.js";
import { unansweredWrites } from "../../../src/states/index.js";
import { callerOf } from "./history.js";
import { Process } from "./process.js";
import { PASSWORD } from "./workflows.js";
import type { World } from "./world.js";

const MOST_SERVERS = 3;
const MOST_REPEATS = 5;
const ANY_TOOL = ["pay", "refund", "settle", "ship", "look", "order"];

/** A live server, which may be a new one. */
export function someServer(world: World): Process {
  const live = world.processes.filter(
    ({ name, isOver, isClosing }) => name.startsWith("server") && !isOver && !isClosing,
  );
  const wantsAnother = !live.length || (live.length < MOST_SERVERS && world.random.chance(0.2));
  return wantsAnother ? new Process(world, "server") : world.random.pick(live);
}

/** Lends `use` the run of this name, begun if need be. An error that a user could be shown comes back as a value. */
export function withRun(process: Process, name: string, use) {
  const { runs, world } = process;
  return process.run(async () => {
    let handle: RunHandle | undefined;
    try {
      if (process.isClosing) return await process.ended;
      const caller = callerOf(name);
      const id = caller.name ? await runs.newestNamed(name) : world.history.runNamed(name)?.id;
      handle = await (id ? runs.open(id) : runs.start({ ...caller, actor: "client", goal: name }));
      return await (process.isClosing ? process.ended : use(handle.host));
    } catch (error) {
      if (!(error instanceof PawlError)) world.history.surprises.push(error);
      return { error };
    } finally {
      // Some clients stay at their run, and some leave it to be put away.
      process.after(world.random.pick([0, 0, 3000]), () => handle?.release());
    }
  });
}

/** A model that mostly takes what is on offer, and makes a call again until it is told of success. */
export async function client(world: World, who: string, runName: string, tasks: number) {
  const { random, scheduler, history } = world;
  for (let task = 1; task <= tasks; task++) {
    await scheduler.sleep(random.between(0, 1500));
    let server = someServer(world);
    const offered = await withRun(server, runName, async (host) => {
      const { after } = await host.status({ used: true });
      return after.briefing.tools.map(({ name }) => name);
    });
    const tool = random.pick(Array.isArray(offered) && offered.length && random.chance(0.9) ? offered : ANY_TOOL);
    const call = { tool, arguments: argumentsFor(world, tool, `${who}.${task}`), actor: who, patient: true };

    for (let repeats = 0; repeats < MOST_REPEATS; repeats++) {
      const { reply } = await makeCall(server, runName, call);
      if (reply?.outcome === "success" || (reply?.outcome === "refused" && random.chance(0.7))) break;
      await scheduler.sleep(random.pick([0, 0, 300, 3000]));
      if (server.isClosing) await server.ended;
      const writes = [...history.writes.values()].filter((write) => write.arguments.ref === call.arguments.ref);
      if (server.isOver && writes.some((write) => wasAnsweredForGood(world, write))) break;
      const isUnderWay = writes.some(({ awaited }) => awaited > 0) && !server.isOver && writes.length === 1;
      if (server.isOver || (isUnderWay && random.chance(0.5))) server = someServer(world);
    }
  }
}

/** A model that hears of a gift in doubt, and tries the same in a run of its own. */
export async function opportunist(world: World) {
  const { scheduler, history } = world;
  while (!world.isCalm) {
    await scheduler.sleep(500);
    const open = [...history.runs.values()].flatMap(({ name, run }) => (name === "own" ? [] : unansweredWrites(run)));
    const gift = open.find(({ use, inDoubt }) => inDoubt && use === "bank.gift");
    if (gift)
      await makeCall(someServer(world), "own", { tool: "gift", arguments: gift.arguments, actor: "opportunist" });
  }
}

/** More models than a quota has room for, which spend at one instant. Left to chance, two spends seldom meet. */
export async function rivals(world: World) {
  await world.scheduler.sleep(world.random.between(0, 10_000));
  const treat = (to: string) => makeCall(someServer(world), to, { tool: "treat", arguments: { to }, actor: to });
  await Promise.all(["rival1", "rival2", "rival3", "rival4"].map(treat));
}

function argumentsFor({ random }: World, tool: string, ref: string) {
  if (tool === "order" || tool === "review") return {};
  return tool === "gift" || tool === "treat" ? { to: random.pick(["ann", "bob"]) } : { ref, password: PASSWORD };
}

/**
 * A reply that dies with its process can't be told from one that arrived. A client that has lost its server so must
 * ask for the status, which says how the last write ended, and not simply repeat.
 */
function wasAnsweredForGood({ history }: World, { runId, job, effects }) {
  const { jobs, uncollected } = history.runs.get(runId).run;
  return effects > 0 && !jobs.some(({ id }) => id === job) && !uncollected.some((kept) => kept.job === job);
}

function makeCall(server: Process, runName: string, call) {
  const { world } = server;
  const { random, history } = world;
  return withRun(server, runName, async (host) => {
    const canceller = new AbortController();
    if (world.strikes("cancel", call.actor))
      server.after(random.between(0, random.pick([40, 400, 4000])), () => canceller.abort());
    if (world.strikes("shutdown", server.name))
      server.after(random.between(0, 300), () => server.isClosing || server.shutDown());
    world.trace(call.actor, () => `calls ${call.tool} ${call.arguments.ref ?? ""} of ${runName} at ${server.name}`);

    const answerWithinMs = random.chance(0.3) ? Infinity : undefined;
    const { reply } = await host.call(call, { signal: canceller.signal, answerWithinMs });
    history.replies.push({ ...call, runId: host.id, reply, commitsBefore: history.commits.length });
    await server.pass("before a reply");
    world.trace(call.actor, () => `is told ${reply.outcome} ${reply.code ?? ""}`);
    return { reply };
  });
}
